"""`bfcheck bf`: the Bayes factors of observed data."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.output import Output
from bfcheck.errors import InputError
from bfcheck.paths import is_program


def bf(
    audit: options.AuditFile,
    data: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="The observed data as Stan JSON. It overrides the audit's fixed data.",
        ),
    ] = None,
    mcse: Annotated[
        float | None, Option(help="Draw more until each log BF has this Monte Carlo error.")
    ] = None,
    partial: Annotated[
        int | None,
        Option(
            min=1, metavar="ROWS", help="Add partial and intrinsic BFs, trained on this many rows."
        ),
    ] = None,
    goodness_of_fit: Annotated[
        bool, Option("--goodness-of-fit", help="Test whether each model fits at all.")
    ] = False,
    run: Annotated[
        Path | None, Option(metavar="DIR", help="The stored audit, if it is not under .bfcheck.")
    ] = None,
    seed: options.Seed = None,
    engine: options.EngineChoice = None,
    workers: options.Workers = None,
    formats: options.TestFormats = None,
    outputs: options.Outputs = None,
    figures: options.Figures = None,
    figure_format: options.FigureFormat = options.Image.svg,
    plots: options.Plots = True,
) -> Exit:
    """Compute the Bayes factors of observed data.

    Exits 3 when the estimate cannot be trusted.
    """
    from bfcheck.parallel.pool import Pool
    from bfcheck.parallel.progress import Progress
    from bfcheck.spec.files import read_data
    from bfcheck.spec.loading import load_audit
    from bfcheck.spec.programs import options_for
    from bfcheck.workflows.bf.bayes_factors import bayes_factors

    if mcse is not None and not 0 < mcse < 100:
        raise InputError(f"`--mcse` is {mcse:g}", fix="Give a small positive number, such as 0.01.")
    output = Output(formats, outputs, [*audit, data], "tests", plots=plots)
    # With no audit file the data are the audit's too, as they are for `run`.
    given = options_for(audit, data if is_program(audit[0]) else None)
    loaded = load_audit(audit[0], options=given, seed=seed, engine=engine and str(engine))
    observed = read_data(data) if data else {}
    with Pool(workers, progress=Progress()) as pool:
        result = bayes_factors(
            loaded,
            observed,
            pool,
            mcse=mcse,
            partial_rows=partial,
            tests_fit=goodness_of_fit,
            run_folder=run,
        )
    return output.publish([result], figures=figures, figure_format=figure_format)
