"""Shows progress on stderr, as a bar on a terminal and as a few plain lines anywhere else."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from bfcheck.base.text import printable

Advance = Callable[..., None]
"""A function that is told how many more items are done, and optionally a short remark."""

_SECONDS_BETWEEN_LINES = 10
_SECONDS_BETWEEN_REMINDERS = 6


class Progress:
    def __init__(self, *, quiet: bool = False) -> None:
        self._quiet = quiet

    def say(self, text: str) -> None:
        if not self._quiet:
            print(printable(text), file=sys.stderr, flush=True)

    def warn(self, reasons: Iterable[str]) -> None:
        """Says before long work why its result will not be trusted."""
        for each in reasons:
            self.say(f"Warning: {each}")

    @contextmanager
    def reminders(self, doing: Callable[[], str]) -> Iterator[None]:
        """Says every few seconds what is being done, for work whose length cannot be foreseen."""
        finished, started = threading.Event(), time.monotonic()

        def remind() -> None:
            while not finished.wait(_SECONDS_BETWEEN_REMINDERS):
                self.say(f"{doing()}, after {time.monotonic() - started:.0f} s.")

        threading.Thread(target=remind, daemon=True).start()
        try:
            yield
        finally:
            finished.set()

    @contextmanager
    def bar(self, title: str, total: int, done: int = 0) -> Iterator[Advance]:
        if self._quiet or not sys.stderr.isatty():
            yield self._lines(title, total, done)
            return
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("{task.fields[remark]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
        ) as display:
            task = display.add_task(printable(title), total=total, completed=done, remark="left")
            yield lambda count, remark="": display.update(
                task, advance=count, remark=f"left {remark}"
            )

    def _lines(self, title: str, total: int, done: int) -> Advance:
        started = last_line = time.monotonic()
        first = done
        self.say(f"{title}: {done:,}/{total:,}")

        def advance(count: int, remark: str = "") -> None:
            nonlocal done, last_line
            done += count
            now = time.monotonic()
            # Ever sparser, so that a run of hours prints tens of lines.
            is_due = now - last_line > max(_SECONDS_BETWEEN_LINES, (now - started) / 10)
            if done > first and count and (is_due or done == total):
                left = (now - started) * (total - done) / (done - first)
                timing = (
                    f"about {left:.0f} s left" if done < total else f"took {now - started:.0f} s"
                )
                self.say(f"{title}: {done:,}/{total:,}, {timing} {remark}".rstrip())
                last_line = now

        return advance
