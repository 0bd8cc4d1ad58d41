"""`bfcheck replay`: run one stored simulation again."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.running import pool_of


def replay(
    *,
    run: Annotated[Path, Argument(metavar="RUN", help="A stored run's folder, or its audit file.")],
    number: Annotated[int, Argument(metavar="N", help="The simulation, counted from 1.")],
    data: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Where to write its data. The default is RUN/simulation-N.json."
        ),
    ] = None,
    output: options.PlainOutput,
) -> Exit:
    """Rerun one simulation with the sampler's output.

    It writes the simulated data to a file. It runs in this process, so print and breakpoint()
    work in hooks. Exits 3 if it fails.
    """
    from bfcheck.store.manifest import folder_of
    from bfcheck.store.runs import find_run
    from bfcheck.workflows import replay as workflow

    output.protect(run, data)
    stored = find_run(run)
    data = data or folder_of(stored) / f"simulation-{number}.json"
    with pool_of() as pool, _stdout_to_stderr():
        result = workflow.replay(stored, number, data, pool)
    output.publish([result])
    return Exit.INCONCLUSIVE if result.simulation.failure else Exit.PASS


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Redirects the file descriptor, and not only `sys.stdout`, since Stan prints from C++."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
