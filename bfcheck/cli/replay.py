import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from bfcheck.cli import options
from bfcheck.cli.exits import Exit


def replay(
    run: Annotated[Path, Argument(metavar="RUN", help="A stored run's folder, or its audit file.")],
    number: Annotated[int, Argument(metavar="N", help="The simulation, counted from 1.")],
    data: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="Where to write its data. The default is RUN/simulation-N.json."
        ),
    ] = None,
    formats: options.Formats = None,
    outputs: options.Outputs = None,
) -> Exit:
    """Rerun one simulation aloud, and write its data.

    It runs in this process, so print and breakpoint() work in hooks. Exits 3 if it fails.
    """
    from bfcheck.cli.output import Output
    from bfcheck.runner import replay as runner
    from bfcheck.runner.pool import Pool
    from bfcheck.runner.progress import Progress
    from bfcheck.runner.stored import find_run

    output, folder = Output(formats, outputs, [run, data]), find_run(run)
    with Pool(progress=Progress()) as pool, _stdout_to_stderr():
        result = runner.replay(folder, number, data, pool)
    output.emit(result.to_dict(), lambda terminal: terminal.replay(result))
    return Exit.INCONCLUSIVE if result.simulation.failure else Exit.PASS


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """At the descriptor, since Stan prints from C++."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
