"""The `bfcheck` command."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from bfcheck.cli.exits import guarded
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
_COMMANDS = "run report bf lint check simulate replay init doctor cache schema"
"""In the order of `--help`. Each is the function of that name, in the module of that name."""
for name in _COMMANDS.split():
    app.command()(guarded(getattr(import_module(f"bfcheck.cli.commands.{name}"), name)))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"bfcheck {__version__}")
        raise typer.Exit


_FLAG = typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")


@app.callback()
def _options(version: Annotated[bool, _FLAG] = False) -> None:
    """Declares the options that come before a command."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    # The workers use every core, so threads in this process would only slow them down.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage. Collecting less often, and not at exit, saves 0.4 s.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    # CI systems cancel a job with SIGTERM.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    app(prog_name="bfcheck")
