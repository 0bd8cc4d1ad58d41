"""Work in a child process announces each step and its time limit, which the parent enforces."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from bfcheck.parallel.clock import awake_time

SLACK = 0.25
"""Seconds within which the same step is not announced again. Time limits allow for it."""


class Step(NamedTuple):
    doing: str
    seconds: float
    tag: int | None = None
    """A number that the caller wants to know if the process dies."""


class _Channel:
    def __init__(self) -> None:
        self.listener: Callable[[Step], None] = lambda step: None
        self.step: Step | None = None
        self.sent_at = 0.0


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
