"""`bfcheck sensitivity`: the Bayes factors of observed data under other priors."""

from typing import Annotated

from typer import Option

from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.output import Output


def sensitivity(
    audit: options.AuditFile,
    data: options.Observed = None,
    levels: options.Levels = None,
    values: options.SetValues = None,
    real: options.Real = None,
    sheet: options.Sheet = None,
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
    seed: options.Seed = None,
    engine: options.EngineChoice = None,
    workers: options.Workers = None,
    formats: options.Formats = None,
    outputs: options.Outputs = None,
    figures: options.Figures = None,
    figure_format: options.FigureFormat = options.Image.svg,
    plots: options.Plots = True,
) -> Exit:
    """Show how the Bayes factors depend on the priors.

    Exits 3 when a point cannot be trusted.
    """
    from bfcheck.inputs.answers import answers_typed
    from bfcheck.inputs.assignments import assignments_of, numbers_of
    from bfcheck.inputs.loading import load_with_observed
    from bfcheck.parallel.pool import Pool
    from bfcheck.parallel.progress import Progress
    from bfcheck.workflows.audit.resuming import default_folder
    from bfcheck.workflows.sensitivity.analysis import sensitivity_analysis

    output = Output(formats, outputs, [*audit, data], plots=plots)
    factors = [] if scales is None else numbers_of("--scales", scales, "0.5,1,2")
    varied = assignments_of("--vary", vary, "prior_sd=0.1,0.5")
    answers = answers_typed(levels, values, real, sheet)
    loaded = load_with_observed(
        audit, data, answers=answers, varied=varied, seed=seed, engine=engine and str(engine)
    )
    with Pool(workers, progress=Progress()) as pool:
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
    return output.publish([result], figures=figures, figure_format=figure_format)
