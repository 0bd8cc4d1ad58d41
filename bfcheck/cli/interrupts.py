"""Ctrl-C, and the signals with which CI systems and Windows consoles cancel a job."""

import logging
import os
import signal
import sys
import threading
from typing import Any

from bfcheck.cli.exits import Exit

_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGBREAK")]
_received: list[int] = []


class _Interrupted(KeyboardInterrupt):
    """Python would end itself by a signal if the plain class came from `exec`, even once caught."""


def has_come() -> bool:
    return bool(_received)


def listen() -> None:
    for number in _SIGNALS:
        # A shell starts a background job with Ctrl-C ignored.
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    sys.unraisablehook = _raise_again


def ignore() -> None:
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _interrupt(number: int, _: Any) -> None:
    if _received:
        os._exit(Exit.INTERRUPTED)  # The user will not wait for the cleaning up.
    _received.append(number)
    logging.disable()  # Dask may be left half started, and would log tracebacks as we exit.
    raise _Interrupted


def _raise_again(unraisable: Any) -> None:
    """Repeats an interruption that came during a finaliser, where Python would drop it."""
    if unraisable.exc_type is _Interrupted and _received:
        threading.Timer(0.01, signal.raise_signal, [_received.pop()]).start()
    else:
        sys.__unraisablehook__(unraisable)
