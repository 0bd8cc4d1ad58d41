"""`bfcheck design`: what Bayes factors a design would give."""

from typing import Annotated

from typer import Option

from bfcheck.base import limits
from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.running import pool_of


def design(
    *,
    audit: options.AuditFile,
    data: options.Design = None,
    hypotheses: options.Tested,
    answers: options.DataAnswers,
    vary: Annotated[
        list[str] | None,
        Option(metavar="N=20,40", help="Give a size, or another number in the data, these values."),
    ] = None,
    resample: Annotated[
        list[str] | None,
        Option(metavar="subj=20,40", help="Grow or shrink the design to so many of these groups."),
    ] = None,
    fix: Annotated[
        list[str] | None,
        Option(
            metavar="[MODEL.]NAME=X", help="Set a true value, in place of draws from its prior."
        ),
    ] = None,
    threshold: options.Threshold = 10,
    simulations: Annotated[
        int,
        Option(
            min=1,
            max=limits.SIMULATIONS,
            metavar="N",
            help="Data sets for each design, shared equally among the models.",
        ),
    ] = 400,
    outcome: options.Outcome = None,
    out: options.Out = None,
    estimator: options.Estimator = None,
    assume: options.Assume = None,
    seed: options.Seed = None,
    engine: options.EngineChoice = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    output: options.AnalysisOutput,
) -> Exit:
    """Find the chance of correct evidence, and the size it takes.

    An interrupted analysis resumes. Exits 3 when the result cannot be trusted.
    """
    from bfcheck.inputs.assignments import assignments_of
    from bfcheck.inputs.loading import load_audit
    from bfcheck.inputs.programs import options_for
    from bfcheck.workflows.design.analysis import design_analysis
    from bfcheck.workflows.run.resuming import default_folder

    output.protect(*audit, data)
    varied = assignments_of("--vary", vary, "N=20,40")
    resampled = assignments_of("--resample", resample, "subj=20,40")
    fixed = assignments_of("--fix", fix, "H1.b=0.05")
    loaded = load_audit(
        audit[0],
        options=options_for(audit, data, outcome, answers, hypotheses),
        varied=varied,
        resampled=resampled,
        method=estimator,
        assume=assume,
        seed=seed,
        engine=engine,
        is_audited=False,
    )
    with pool_of(workers, scheduler) as pool:
        result = design_analysis(
            loaded,
            pool,
            out or default_folder(loaded),
            varied=[*resampled, *varied],
            fixed=fixed,
            threshold=threshold,
            simulations=simulations,
        )
    return output.publish([result])
