"""`bfcheck simulate`: export an audit's data sets."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.output import Output


def simulate(
    audit: options.AuditFile,
    data: options.Design = None,
    levels: options.Levels = None,
    values: options.SetValues = None,
    real: options.Real = None,
    sheet: options.Sheet = None,
    outcome: options.Outcome = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write. The default is NAME-simulations.")
    ] = None,
    simulations: options.Simulations = None,
    seed: options.Seed = None,
    engine: options.EngineChoice = None,
    workers: options.Workers = None,
    formats: options.Formats = None,
    outputs: options.Outputs = None,
) -> Exit:
    """Export an audit's data sets, and a table for `check`.

    A derived simulator is written out too, for you to read.
    """
    from bfcheck.inputs.answers import answers_typed
    from bfcheck.inputs.loading import load_audit
    from bfcheck.inputs.programs import options_for
    from bfcheck.parallel.pool import Pool
    from bfcheck.parallel.progress import Progress
    from bfcheck.store.folders import folder_name
    from bfcheck.workflows.export import export

    output = Output(formats, outputs, [*audit, data])
    answers = answers_typed(levels, values, real, sheet)
    loaded = load_audit(
        audit[0],
        options=options_for(audit, data, outcome, answers),
        estimating=False,
        simulations=simulations,
        seed=seed,
        engine=engine and str(engine),
    )
    with Pool(workers, progress=Progress()) as pool:
        written = export(loaded, out or Path(f"{folder_name(loaded.name)}-simulations"), pool)
    return output.publish([written])
