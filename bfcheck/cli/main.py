"""The start of the `bfcheck` command. It imports little, so that Ctrl-C is handled at once."""

import atexit
import gc
import os
import sys

from bfcheck.base.disk import cannot_write
from bfcheck.cli import interrupts, streams
from bfcheck.cli.exits import Exit, print_error


def main() -> None:
    code: int | str | None = Exit.INTERRUPTED
    try:
        interrupts.listen()
        stdout = streams.protect()
        # The workers use every core, so threads in this process would only slow them down.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Imports make many objects and no garbage. Collecting less, and not at exit, saves 0.4 s.
        gc.set_threshold(20_000)
        atexit.register(gc.freeze)
        from bfcheck.cli.app import app

        try:
            app(prog_name="bfcheck")
        except SystemExit as end:
            code = end.code
        stdout.flush()
        if stdout.loss:
            print_error(cannot_write("standard output", stdout.loss))
            code = Exit.ERROR
        interrupts.ignore()
    except BaseException:
        # An import that is interrupted may raise any error.
        if not interrupts.has_come():
            raise
    if interrupts.has_come():
        print(
            "\nInterrupted. Finished work is kept, and the same command resumes.", file=sys.stderr
        )
        code = Exit.INTERRUPTED
    sys.exit(code)
