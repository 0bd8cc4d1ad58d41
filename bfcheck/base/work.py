"""Budgets that count work and not time, so that a busy machine gives the same result.

A unit is about one statement of a Stan program, as the tracer runs it.
"""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar


class OutOfWork(Exception):
    def __str__(self) -> str:
        return "measuring it takes more steps than bfcheck allows"


_left: ContextVar[list[float] | None] = ContextVar("left", default=None)


@contextmanager
def budget(units: float) -> Iterator[None]:
    """Makes `spend` raise `OutOfWork` once the work inside has passed this many units."""
    token = _left.set([units])
    try:
        yield
    finally:
        _left.reset(token)


def same_budget_again() -> AbstractContextManager[None]:
    """Gives one of a few like parts all that is left, and counts none of its work."""
    return budget((_left.get() or [math.inf])[0])


def spend(units: float = 1) -> None:
    if left := _left.get():
        left[0] -= units
        if left[0] < 0:
            raise OutOfWork
