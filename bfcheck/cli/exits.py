"""Exit codes, and the one place where exceptions become them."""

import functools
import shutil
import signal
import sys
import textwrap
import traceback
from collections.abc import Callable
from enum import IntEnum
from typing import ParamSpec

import typer

from bfcheck.errors import FitError, InputError
from bfcheck.text import printable

Arguments = ParamSpec("Arguments")
_INTERRUPTED = "\nInterrupted. Finished work is kept, and the same command resumes."
_BUG = "This is a bug in bfcheck, and says nothing about your models. Please report it."


class Exit(IntEnum):
    PASS = 0
    FAIL = 1
    ERROR = 2
    INCONCLUSIVE = 3
    BUG = 4
    INTERRUPTED = 130


def print_error(error: Exception) -> None:
    """Wraps the message in a terminal. A log or a pipe gets whole lines, which can be searched."""
    lines = printable(f"Error: {error}").splitlines()
    if sys.stderr.isatty():
        wrapper = textwrap.TextWrapper(
            shutil.get_terminal_size().columns, break_long_words=False, break_on_hyphens=False
        )
        lines = [wrapper.fill(line) for line in lines]
    print(*lines, sep="\n", file=sys.stderr)


def guarded(command: Callable[Arguments, Exit]) -> Callable[Arguments, None]:
    """Wraps a command so that it always ends with the right exit code.

    Python exits 1 on a crash, which here would say that the Bayes factors are wrong.
    """

    @functools.wraps(command)
    def guarded_command(*arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        try:
            code = command(*arguments, **options)
        except (InputError, FitError) as error:
            print_error(error)
            code = Exit.ERROR if isinstance(error, InputError) else Exit.INCONCLUSIVE
        except KeyboardInterrupt:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            print(_INTERRUPTED, file=sys.stderr)
            code = Exit.INTERRUPTED
        except Exception:
            print(traceback.format_exc() + _BUG, file=sys.stderr)
            code = Exit.BUG
        raise typer.Exit(code)

    return guarded_command
