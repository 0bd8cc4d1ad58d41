"""Shows progress on stderr, as a bar on a terminal and as a few plain lines anywhere else."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from bfcheck.base.text import printable

Advance = Callable[..., None]
"""A function that is told how many more items are done, and optionally a short remark."""
_Show = Callable[[str, float, str], None]
"""Takes a count, the share that is done, and a remark."""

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
        """For a known number of items."""
        first = done

        def advance(count: int, remark: str = "") -> None:
            nonlocal done
            done += count
            if count and done > first:
                show(f"{done:,}/{total:,}", (done - first) / (total - first), remark)

        with self._display(title, f"{done:,}/{total:,}", done / max(total, 1)) as show:
            yield advance

    @contextmanager
    def share_bar(self, title: str) -> Iterator[Callable[[float, str], None]]:
        """For work whose share that is done can only be estimated. It also takes a remark."""
        with self._display(title, "", 0) as show:
            yield lambda share, remark: show(f"{share:.0%}", share, remark)

    @contextmanager
    def _display(self, title: str, count: str, before: float) -> Iterator[_Show]:
        """`before` is the share that was done already, which shares that are shown leave out."""
        started = time.monotonic()
        if self._quiet or not sys.stderr.isatty():
            self.say(f"{title}: {count}" if count else f"{title}.")
            yield self._lines(title, started)
            return
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.SpinnerColumn("line"),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=12),
            progress.TextColumn("{task.fields[text]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
        ) as display:
            task = display.add_task(printable(title), total=1, text=count)
            display.update(task, completed=before)
            yield lambda count, share, remark: display.update(
                task,
                completed=before + share * (1 - before),
                text=printable(_status(count, share, remark, started)),
            )

    def _lines(self, title: str, started: float) -> _Show:
        last_line = started

        def show(count: str, share: float, remark: str) -> None:
            nonlocal last_line
            now = time.monotonic()
            # Ever sparser, so that a run of hours prints tens of lines.
            if now - last_line > max(_SECONDS_BETWEEN_LINES, (now - started) / 10) or share == 1:
                self.say(f"{title}: {_status(count, share, remark, started)}")
                last_line = now

        return show


def _status(count: str, share: float, remark: str, started: float) -> str:
    spent = time.monotonic() - started
    timing = f", took {spent:.0f} s" if share == 1 else ""
    if 0 < share < 1:
        left = spent * (1 - share) / share
        timing = f", about {left:.0f} s left" if left < 200 else f", about {left / 60:.0f} min left"
    return f"{count}{timing} {remark}".rstrip()
