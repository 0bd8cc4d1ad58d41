"""`bfcheck simulate`: export an audit's data sets."""

from pathlib import Path
from typing import Annotated

from typer import Option

from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.running import pool_of


def simulate(
    *,
    audit: options.AuditFile,
    data: options.Design = None,
    hypotheses: options.Tested,
    answers: options.DataAnswers,
    outcome: options.Outcome = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where to write. The default is NAME-simulations.")
    ] = None,
    simulations: options.Simulations = None,
    seed: options.Seed = None,
    engine: options.EngineChoice = None,
    workers: options.Workers = None,
    output: options.PlainOutput,
) -> Exit:
    """Export an audit's data sets, and a table for `check`.

    A derived simulator is written out too, for you to read.
    """
    from bfcheck.inputs.loading import load_audit
    from bfcheck.inputs.programs import options_for
    from bfcheck.store.folders import folder_name
    from bfcheck.workflows.export import export

    output.protect(*audit, data)
    loaded = load_audit(
        audit[0],
        options=options_for(audit, data, outcome, answers, hypotheses),
        estimating=False,
        simulations=simulations,
        seed=seed,
        engine=engine,
    )
    with pool_of(workers) as pool:
        written = export(loaded, out or Path(f"{folder_name(loaded.name)}-simulations"), pool)
    return output.publish([written])
