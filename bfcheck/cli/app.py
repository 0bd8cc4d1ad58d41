"""The `bfcheck` command."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from bfcheck.cli import bf, cache, check, doctor, init, lint, replay, report, run, schema, simulate
from bfcheck.cli.exits import Exit, guarded
from bfcheck.version import __version__

app = typer.Typer(
    help="Check that Bayes factors are computed correctly. Start with `bfcheck init`.",
    epilog=(
        "Exit codes: 0 pass, 1 fail, 2 bad input, 3 inconclusive, 4 bug in bfcheck, 130 "
        "interrupted."
    ),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: tuple[Callable[..., Exit], ...] = (
    run.run, report.report, bf.bf, lint.lint, check.check, simulate.simulate, replay.replay,
    init.init, doctor.doctor, cache.cache, schema.schema,
)  # fmt: skip
for command in _COMMANDS:
    app.command()(guarded(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"bfcheck {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    # The cores are the workers'. Threads for the small sums in this process only slow both down.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage. Searching them, then and at exit, takes 0.4 s.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # CI systems cancel a job with SIGTERM.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    app(prog_name="bfcheck")
