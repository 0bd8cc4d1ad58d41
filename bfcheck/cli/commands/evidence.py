"""`bfcheck evidence`: bridge-sample the draws of an earlier run."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bfcheck.base.errors import InputError
from bfcheck.base.paths import is_program
from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.output import Output


class Method(StrEnum):
    bridge = "bridge"
    warp3 = "warp3"


def evidence(
    program: Annotated[Path, Argument(metavar="STAN", help="The program that made the draws.")],
    chains: Annotated[
        list[Path], Argument(metavar="CSV...", help="CmdStan's output, a file for each chain.")
    ],
    data: Annotated[
        Path | None, Option(metavar="FILE", help=f"The data of that run, {options.DATA_FORMATS}.")
    ] = None,
    levels: options.Levels = None,
    values: options.SetValues = None,
    real: options.Real = None,
    sheet: options.Sheet = None,
    method: Annotated[Method, Option(help="The kind of bridge sampling.")] = Method.bridge,
    seed: Annotated[int, Option(min=0, metavar="N", help="The random seed.")] = 1,
    engine: Annotated[
        options.Engine, Option(help="What evaluates the density.")
    ] = options.Engine.embedded,
    formats: options.Formats = None,
    outputs: options.Outputs = None,
) -> Exit:
    """Compute one model's log evidence from CmdStan's draws.

    Exits 3 when the estimate cannot be trusted.
    """
    from bfcheck.inputs.answers import answers_typed
    from bfcheck.parallel.pool import Pool
    from bfcheck.parallel.progress import Progress
    from bfcheck.workflows.evidence import evidence_of_files

    if not is_program(program) or any(map(is_program, chains)):
        fix = "For example: bfcheck evidence model.stan --data data.json chain_1.csv chain_2.csv"
        raise InputError("`evidence` takes one Stan program, and then its draws", fix=fix)
    output = Output(formats, outputs, [program, *chains, data])
    answers = answers_typed(levels, values, real, sheet)
    files = [each for chain in chains for each in _matching(chain)]
    with Pool(workers=1, progress=Progress()) as pool:
        result = evidence_of_files(
            program, data, answers, files, pool, method=str(method), engine=str(engine), seed=seed
        )
    return output.publish([result])


def _matching(pattern: Path) -> list[Path]:
    """Windows' shells leave `chain_*.csv` to the program."""
    is_pattern = "*" in pattern.name and "**" not in pattern.name
    return (sorted(pattern.parent.glob(pattern.name)) if is_pattern else []) or [pattern]
