"""What an audit or `bf` says of the user's own number."""

from typing import Literal

from bfcheck.records.base import Record

Slip = Literal[
    "dropped_constants",
    "missing_constant",
    "missed_mode",
    "savage_dickey",
    "inverse",
    "log",
    "rounding",
]


class Reported(Record):
    """The test of a Bayes factor that the user already has."""

    value: str
    """As it was typed."""
    status: Literal["right", "wrong", "unknown"]
    gap: float | None = None
    """Its log less the right log Bayes factor. None if it has no log, or was not tested."""
    slips: list[Slip] = []
    """Those that would together give a wrong value."""
    detail: str


class CalibratedRange(Record):
    """The log Bayes factors that calibration could test, since either model was true there."""

    low: float
    high: float
    share_beyond: float
    """Of the simulations from the model and from the reference."""
