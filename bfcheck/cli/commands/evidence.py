"""`bfcheck evidence`: bridge-sample the draws of an earlier run."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from bfcheck.base.errors import InputError
from bfcheck.base.paths import is_program
from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.running import pool_of


def evidence(
    *,
    program: Annotated[Path, Argument(metavar="STAN", help="The program that made the draws.")],
    chains: Annotated[
        list[Path], Argument(metavar="CSV...", help="CmdStan's output, a file for each chain.")
    ],
    data: Annotated[
        Path | None, Option(metavar="FILE", help=f"The data of that run, {options.DATA_FORMATS}.")
    ] = None,
    answers: options.DataAnswers,
    method: Annotated[
        Literal["bridge", "warp3"], Option(help="The kind of bridge sampling.")
    ] = "bridge",
    assume: options.Assume = None,
    seed: Annotated[int, Option(min=0, metavar="N", help="The random seed.")] = 1,
    engine: Annotated[options.Engine, Option(help="What evaluates the density.")] = "embedded",
    output: options.PlainOutput,
) -> Exit:
    """Compute one model's log evidence from CmdStan's draws.

    Exits 3 when the estimate cannot be trusted.
    """
    from bfcheck.workflows.evidence import evidence_of_files

    if not is_program(program) or any(map(is_program, chains)):
        fix = "For example: bfcheck evidence model.stan --data data.json chain_1.csv chain_2.csv"
        raise InputError("`evidence` takes one Stan program, and then its draws", fix=fix)
    output.protect(program, *chains, data)
    files = [each for chain in chains for each in _matching(chain)]
    with pool_of(workers=1) as pool:
        result = evidence_of_files(
            program,
            data,
            answers,
            files,
            pool,
            method=method,
            engine=engine,
            assume=assume,
            seed=seed,
        )
    return output.publish([result])


def _matching(pattern: Path) -> list[Path]:
    """Windows' shells leave `chain_*.csv` to the program."""
    if "*" not in pattern.name or "**" in pattern.name:
        return [pattern]
    return sorted(pattern.parent.glob(pattern.name)) or [pattern]
