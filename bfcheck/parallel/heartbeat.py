"""Work in a child process announces each step and its time limit, which the parent enforces."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from bfcheck.parallel.clock import awake_time

SLACK = 0.25
"""Seconds within which the same step is not announced again. Time limits allow for it."""


class Step(NamedTuple):
    doing: str
    seconds: float
    tag: int | None = None
    """A number that the caller wants to know if the process dies."""


class Status(NamedTuple):
    """How far an item of long work has come, and what it has found so far."""

    item: int
    share: float
    estimate: float | None = None
    mcse: float | None = None


class _Channel:
    def __init__(self) -> None:
        self.listener: Callable[[Step], None] = lambda step: None
        self.step: Step | None = None
        self.sent_at = 0.0
        self.watcher: Callable[[Status], None] = lambda status: None
        self.watched: tuple[int, float, float] | None = None
        """An item, and the shares of its work between which the present part lies."""


channel = _Channel()


def announce(doing: str, seconds: float, tag: int | None = None) -> None:
    """Starts the clock for a step. Later steps of the same item keep its tag."""
    earlier = channel.step.tag if channel.step else None
    step = Step(doing, seconds, earlier if tag is None else tag)
    now = awake_time()
    if step != channel.step or now - channel.sent_at > SLACK:
        channel.step, channel.sent_at = step, now
        channel.listener(step)


@contextmanager
def interlude(doing: str, seconds: float) -> Iterator[None]:
    """Gives one-off work its own time limit. The interrupted step's clock then starts again."""
    interrupted = channel.step
    announce(doing, seconds)
    try:
        yield
    finally:
        if interrupted:
            channel.step = interrupted
            channel.listener(interrupted)


@contextmanager
def watched(item: int | None, start: float = 0, end: float = 1) -> Iterator[None]:
    """Has `reached` report on this item."""
    before, channel.watched = channel.watched, None if item is None else (item, start, end)
    try:
        yield
    finally:
        channel.watched = before


def part(start: float, end: float) -> AbstractContextManager[None]:
    """Says that the work inside lies between these shares of the work around it."""
    item, low, high = channel.watched or (None, 0, 1)
    return watched(item, low + start * (high - low), low + end * (high - low))


def reached(share: float, estimate: float | None = None, mcse: float | None = None) -> None:
    if channel.watched:
        item, low, high = channel.watched
        channel.watcher(Status(item, low + share * (high - low), estimate, mcse))
