"""Censors simulated values as the user's were censored.

The programs do not say what censors them. But a scheme that ignores the parameters leaves every
Bayes factor as it is, so any may be chosen: each row gets fixed limits, and times of inspection.
"""

import numpy as np

from bfcheck.base.arrays import Bools, Data, Floats
from bfcheck.base.text import listed
from bfcheck.models.censoring.kinds import CensoredRows

_NEXT_TO_ZERO = 1e-3
"""An interval counts as starting at 0 if it does so within this share of its upper end."""
_ROUNDING = 1e-9
_SIDES = {
    "right": "to lie above a limit",
    "left": "to lie below a limit",
    "interval": "to lie in an interval",
}


class Scheme:
    """`is_positive` says that no value can be negative. Rows that are `held` stay uncensored."""

    def __init__(self, rows: CensoredRows, is_positive: bool, held: Bools | None = None) -> None:
        (low, high), sides, rng = rows.bounds, rows.sides, np.random.default_rng(0)
        self._rows, self._is_positive, self._held = rows, is_positive, held
        self._last = _limits(np.where(sides == "right", low, high), sides == "right", rng)
        self._first = -_limits(-np.where(sides == "left", high, low), sides == "left", rng)
        self._first[self._first >= self._last] = -np.inf
        is_open = np.isin(sides, ("right", "left"))
        like = np.arange(sides.size)
        if not is_open.all():
            like[is_open] = rng.choice(like[~is_open], is_open.sum())
        else:  # Each was inspected once, and found on one side or the other.
            self._first = self._last = np.where(sides == "right", low, high)
        self._origin, self._width = high[like], np.where(is_open.all(), 0, (high - low)[like])

    def censored(self, values: Floats) -> Data:
        """Returns the variables that say what is observed of these true values."""
        rows, width = self._rows, self._width
        with np.errstate(all="ignore"):
            high = self._origin + width * np.ceil((values - self._origin) / width)
            low = np.where(width > 0, np.maximum(high - width, self._first), values)
            high = np.where(width > 0, np.minimum(high, self._last), values)
        sides = np.where(width > 0, "interval", "exact")
        if self._is_positive and not rows.are_counts:
            is_first = (width > 0) & (low < _NEXT_TO_ZERO * high)
            left = rows.kind_with("left")
            if left is not None and getattr(rows.kinds[left].high, "name", "") in rows.columns:
                sides[is_first & (low < _ROUNDING * high)] = "left"
                is_first &= sides != "left"
            low[is_first], high[is_first] = self._near_zero(
                values[is_first], low[is_first], high[is_first]
            )
        is_above, is_below = values > self._last, values <= self._first
        sides[is_above], low[is_above] = "right", self._last[is_above]
        sides[is_below], high[is_below] = "left", self._first[is_below]
        if self._held is not None:
            sides[self._held], low[self._held] = "exact", values[self._held]
        kind_of = np.zeros(values.size, int)
        for side in np.unique(sides):
            kind_of[sides == side] = rows.kind_with(side)
        return rows.written(kind_of, low, high)

    def _near_zero(self, values: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """A CDF's gradient may underflow near 0, so an interval starts there only as the user's do.

        Any other is halved again and again, until the value lies in its upper half.
        """
        own_low, own_high = (each[self._rows.sides == "interval"] for each in self._rows.bounds)
        start = own_low[own_low < _NEXT_TO_ZERO * own_high].min(initial=np.inf)
        if start == 0:
            return np.maximum(low, 0), high
        is_whole, top = values > start, np.minimum(high, start)
        top /= 2 ** np.floor(np.log2(top / np.maximum(values, 1e-300)))
        return np.maximum(low, np.where(is_whole, start, top / 2)), np.where(is_whole, high, top)


def _limits(ends: Floats, is_limit: Bools, rng: np.random.Generator) -> Floats:
    """Keeps each row's limit. The others get one at or past their end, as Kaplan–Meier would.

    It is infinite for a row that draws none.
    """
    limits, counts = np.unique(ends[is_limit], return_counts=True)
    at_risk = ends.size - np.sort(ends).searchsorted(limits)
    hazard = np.append(0, np.cumsum(-np.log1p(-np.minimum(counts / at_risk, 1 - 1e-12))))
    reached = hazard[limits.searchsorted(ends)] + rng.exponential(size=ends.size)
    drawn = np.append(limits, np.inf)[hazard[1:].searchsorted(reached)]
    return np.where(is_limit, ends, drawn)


def describe_censoring(rows: CensoredRows) -> str:
    counts = {side: int(np.sum(rows.sides == side)) for side in _SIDES}
    known = [f"{count:,} {_SIDES[side]}" for side, count in counts.items() if count]
    first, words = known[0].split(" ", 1)
    known[0] = f"{first} {'is' if first == '1' else 'are'} known only {words}"
    spacing = " Intervals kept their widths." if counts["interval"] else ""
    return (
        f"Of your {rows.sides.size:,} observations, {listed(known)}. Simulated values were "
        "censored alike: those rows kept their limits, and the others got limits like them."
        f"{spacing} That assumes that censoring says nothing of the parameters."
    )
