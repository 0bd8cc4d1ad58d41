"""Exit codes, and the printing of errors."""

import shutil
import sys
import textwrap
from enum import IntEnum

from bfcheck.base.text import printable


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
