"""Exit codes, and the one place where exceptions become them."""

import functools
import signal
import sys
import traceback
from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import ParamSpec

import typer

from bfcheck.errors import FitError, InputError
from bfcheck.text import printable

Arguments = ParamSpec("Arguments")


class Exit(IntEnum):
    PASS = 0
    FAIL = 1
    ERROR = 2
    INCONCLUSIVE = 3
    BUG = 4
    INTERRUPTED = 130


def exit_for(verdicts: Iterable[str]) -> Exit:
    from bfcheck.report.document import worst_verdict

    return Exit[worst_verdict(list(verdicts)).upper()]


def complain(error: Exception) -> None:
    print(printable(f"Error: {error}"), file=sys.stderr)


def guarded(command: Callable[Arguments, Exit]) -> Callable[Arguments, None]:
    """A crash must never exit 1, which says that the Bayes factors are wrong."""

    @functools.wraps(command)
    def guarded_command(*arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        try:
            code = command(*arguments, **options)
        except InputError as error:
            complain(error)
            code = Exit.ERROR
        except FitError as error:
            complain(error)
            code = Exit.INCONCLUSIVE
        except KeyboardInterrupt:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            print(
                "\nInterrupted. Finished work is kept, and the same command resumes.",
                file=sys.stderr,
            )
            code = Exit.INTERRUPTED
        except Exception:
            traceback.print_exc()
            print(
                "This is a bug in bfcheck, and says nothing about your models. Please report it.",
                file=sys.stderr,
            )
            code = Exit.BUG
        raise typer.Exit(code)

    return guarded_command
