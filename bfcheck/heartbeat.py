"""Work says what it is about to do and how long that may take, to whoever watches over it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

SLACK = 0.25
"""Seconds within which the same step is not announced again. Time limits allow for it."""


class Step(NamedTuple):
    doing: str
    seconds: float
    true_model: int | None = None


class _Channel:
    def __init__(self) -> None:
        self.listener: Callable[[Step], None] = lambda step: None
        self.step: Step | None = None
        self.sent_at = 0.0


channel = _Channel()


def announce(doing: str, seconds: float, simulating: int | None = None) -> None:
    """`simulating` is the model being simulated. Later steps keep it as their true model."""
    earlier = channel.step.true_model if channel.step else None
    step = Step(doing, seconds, earlier if simulating is None else simulating)
    now = time.monotonic()
    if step != channel.step or now - channel.sent_at > SLACK:
        channel.step, channel.sent_at = step, now
        channel.listener(step)


@contextmanager
def interlude(doing: str, seconds: float) -> Iterator[None]:
    """One-off work with a limit of its own, after which the step it interrupted starts afresh."""
    interrupted = channel.step
    announce(doing, seconds)
    try:
        yield
    finally:
        if interrupted:
            channel.step = interrupted
            channel.listener(interrupted)
