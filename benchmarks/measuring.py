"""Timing a command with all its child processes, and printing tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

ROOT = Path(__file__).parents[1]
BFCHECK = [sys.executable, "-m", "bfcheck"]


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    """The peak of the largest process."""
    output: str


def measure(
    command: Sequence[Any], folder: Path, environment: dict[str, str] | None = None
) -> Cost:
    before, started, peak = os.times(), time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = psutil.Popen(
            list(map(str, command)),
            cwd=folder,
            env=os.environ | (environment or {}),
            stdout=output,
            stderr=errors,
        )
        while True:
            with suppress(psutil.Error):
                peak = max(
                    peak, *(each.memory_info().rss for each in [process, *process.children()])
                )
            with suppress(psutil.TimeoutExpired):
                code = process.wait(0.2)
                break
        wall, after = time.perf_counter() - started, os.times()
        output.seek(0)
        errors.seek(0)
        if code not in (0, 1, 3) or "Execution halted" in errors.read():
            errors.seek(0)
            raise subprocess.SubprocessError(errors.read())
        cpu = (
            after.children_user
            + after.children_system
            - before.children_user
            - before.children_system
        )
        return Cost(cpu, wall, peak / 1e6, output.read())


def cold(*arguments: Any, root: Path | None = None) -> Cost:
    """A command of this bfcheck or of the one in `root`, with no stored run and an empty cache."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {"BFCHECK_CACHE_DIR": f"{folder}/cache", "PYTHONPATH": str(root or ROOT)}
        return measure([*BFCHECK, *arguments], Path(folder), environment)


def rscript(prefix: Path, folder: Path, script: str, *arguments: Any) -> Cost:
    """Runs a script of this folder with the R that is installed in `prefix`."""
    # conda-forge's rstan builds against its own TBB only with these flags.
    (folder / "Makevars").write_text(f"CPPFLAGS += -DTBB_INTERFACE_NEW -I{prefix}/include\n")
    environment = {"R_MAKEVARS_USER": str(folder / "Makevars"), "OPENBLAS_NUM_THREADS": "1"}
    command = ["micromamba", "run", "--prefix", prefix, "Rscript", ROOT / "benchmarks" / script]
    return measure([*command, *arguments], folder, environment)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print("\n| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
