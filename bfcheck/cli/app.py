"""The commands of `bfcheck`, and the one place where their exceptions become exit codes."""

import functools
import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from typing import Annotated, ParamSpec

import typer

from bfcheck.base.disk import shortage
from bfcheck.base.errors import FitError, InputError
from bfcheck.base.version import __version__
from bfcheck.cli import interrupts
from bfcheck.cli.arguments import StrictCommand, with_groups
from bfcheck.cli.exits import Exit, print_error

Arguments = ParamSpec("Arguments")
_BUG = "This is a bug in bfcheck, and says nothing about your models. Please report it."


def _guarded(command: Callable[Arguments, Exit]) -> Callable[Arguments, None]:
    """Wraps a command so that it always ends with the right exit code.

    Python exits 1 on a crash, which here would say that the Bayes factors are wrong.
    """

    @functools.wraps(command)
    def guarded_command(*arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        try:
            code = command(*arguments, **options)
        except (Exception, KeyboardInterrupt) as error:
            code = _report(error)
        raise typer.Exit(code)

    return guarded_command


def _report(error: BaseException) -> Exit:
    if interrupts.has_come() or isinstance(error, KeyboardInterrupt):
        return Exit.INTERRUPTED
    error = shortage(error) or error
    if isinstance(error, InputError | FitError):
        print_error(error)
        return Exit.ERROR if isinstance(error, InputError) else Exit.INCONCLUSIVE
    print(traceback.format_exc() + _BUG, file=sys.stderr)
    return Exit.BUG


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
_COMMANDS = (
    "run report bf sensitivity design evidence lint check simulate replay init doctor cache schema"
)
"""In the order of `--help`. Each is the function of that name, in the module of that name."""
for name in _COMMANDS.split():
    function = getattr(import_module(f"bfcheck.cli.commands.{name}"), name)
    app.command(cls=StrictCommand)(_guarded(with_groups(function)))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"bfcheck {__version__}")
        raise typer.Exit


_FLAG = typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")


@app.callback()
def _options(version: Annotated[bool, _FLAG] = False) -> None:
    """Declares the options that come before a command."""
