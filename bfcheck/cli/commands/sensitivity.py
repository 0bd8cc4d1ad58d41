"""`bfcheck sensitivity`: the Bayes factors of observed data under other priors."""

from typing import Annotated

from typer import Option

from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.running import pool_of


def sensitivity(
    *,
    audit: options.AuditFile,
    data: options.Observed = None,
    hypotheses: options.Tested,
    answers: options.DataAnswers,
    prior: Annotated[
        list[str] | None,
        Option(
            metavar="[MODEL.]NAME",
            help="Rescale this parameter's prior. The default is each that only some models have.",
        ),
    ] = None,
    scales: Annotated[
        str | None,
        Option(metavar="0.25,0.5,1,2,4", help="The factors on each prior's scale."),
    ] = None,
    vary: Annotated[
        list[str] | None,
        Option(metavar="[MODEL.]NAME=A,B", help="Give a number in the data each of these values."),
    ] = None,
    threshold: options.Threshold = 3,
    mcse: options.Mcse = None,
    out: options.Out = None,
    estimator: options.Estimator = None,
    assume: options.Assume = None,
    seed: options.Seed = None,
    engine: options.EngineChoice = None,
    workers: options.Workers = None,
    output: options.AnalysisOutput,
) -> Exit:
    """Show how the Bayes factors depend on the priors.

    Exits 3 when a point cannot be trusted.
    """
    from bfcheck.inputs.assignments import assignments_of, numbers_of
    from bfcheck.inputs.loading import load_with_observed
    from bfcheck.workflows.run.resuming import default_folder
    from bfcheck.workflows.sensitivity.analysis import sensitivity_analysis

    output.protect(*audit, data)
    factors = [] if scales is None else numbers_of("--scales", scales, "0.5,1,2")
    varied = assignments_of("--vary", vary, "prior_sd=0.1,0.5")
    loaded = load_with_observed(
        audit,
        data,
        answers=answers,
        hypotheses=hypotheses,
        varied=varied,
        method=estimator,
        assume=assume,
        seed=seed,
        engine=engine,
    )
    with pool_of(workers) as pool:
        result = sensitivity_analysis(
            loaded,
            loaded.observed,
            pool,
            out or default_folder(loaded),
            priors=prior or (),
            scales=factors,
            varied=varied,
            threshold=threshold,
            mcse=mcse,
        )
    return output.publish([result])
