"""Standard output and standard error that never end the command, whatever they lead to."""

import io
import os
import sys
from typing import TextIO

from bfcheck.base.disk import is_full


class Stream(io.TextIOWrapper):
    """After an error it writes to nowhere. A closed pipe is no loss: its reader has had enough."""

    loss: OSError | None = None

    def write(self, text: str) -> int:
        try:
            super().write(text)
        except OSError as error:
            self._give_up(error)
        return len(text)

    def flush(self) -> None:
        try:
            super().flush()
        except OSError as error:
            self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        if is_full(error):
            self.loss = error
        _point_to_nowhere(self.fileno())


def protect() -> Stream:
    """Replaces both streams, and returns standard output."""
    stdout = sys.stdout = _protected(sys.stdout, 1)
    sys.stderr = _protected(sys.stderr, 2)
    return stdout


def _protected(stream: TextIO | None, descriptor: int) -> Stream:
    if stream is None:  # It was closed before the command started.
        _point_to_nowhere(descriptor)
        return Stream(io.FileIO(descriptor, "w", closefd=False), "utf-8", "replace")
    # Windows would encode a pipe or file in a code page that lacks the report's symbols.
    is_chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
    encoding = stream.encoding if is_chosen else "utf-8"
    return Stream(stream.buffer, encoding, "replace", line_buffering=True)


def _point_to_nowhere(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
