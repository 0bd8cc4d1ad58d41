"""Finds data that hold a summary of the outcome, such as its minimum, under a name of their own."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.stan.factors.factor import SCALE_FACTOR
from bfcheck.stan.language.flow import Flow

_SUMMARIES: dict[str, Callable[[Floats], Any]] = {
    "minimum": np.min,
    "maximum": np.max,
    "mean": np.mean,
    "median": np.median,
    "standard deviation": lambda y: np.std(y, ddof=1),
}
_RARER: dict[str, Callable[[Floats], Any]] = {
    "standard deviation, with divisor N,": np.std,
    "variance": lambda y: np.var(y, ddof=1),
    "range": np.ptp,
    "log of the mean": lambda y: np.log(np.mean(y)),
    "logit of the mean": lambda y: np.log(np.mean(y) / (1 - np.mean(y))),
    "mean log": lambda y: np.mean(np.log(y)),
    "standard deviation of the log": lambda y: np.std(np.log(y), ddof=1),
}
"""These need three digits, since each further summary is a further chance of a coincidence."""
_MOST_DECIMALS = 8
_MOST_GROUPS = 2000


class Summary(NamedTuple):
    what: str
    """Such as "the minimum of the outcome `y`"."""
    is_certain: bool
    """Whether they agree too closely for a coincidence."""


def outcome_summaries(flow: Flow, outcomes: Collection[str], data: Data) -> dict[str, Summary]:
    """Looks at the data that are no outcome, no size, and no declared limit of other data."""
    limits = flow.inputs(*(x for each in flow.data.values() for x in each.bounds.values()))
    numbers = (x for x, each in flow.data.items() if not each.base.startswith(("tuple", "complex")))
    data = {name: data[name] for name in numbers if name in data}
    others = data.keys() - {*outcomes, *flow.sizes(), *limits, SCALE_FACTOR}
    found: dict[str, Summary] = {}
    with np.errstate(all="ignore"):
        for outcome in sorted(data.keys() & outcomes):
            y = np.asarray(data[outcome], float)
            for name in sorted(others) if y.size > 2 and np.isfinite(y).all() else ():
                values = np.ravel(np.asarray(data[name], float))
                matches = [*_of_all(np.unique(values), y.ravel()), *_of_groups(values, y, data)]
                if matches:
                    what, is_certain = max(matches, key=lambda each: each.is_certain)
                    found[name] = Summary(f"{what} of the outcome `{outcome}`", is_certain)
    return found


def _decimals(values: Any) -> int:
    written = (
        at for at in range(_MOST_DECIMALS) if np.allclose(np.round(values, at), values, 1e-12, 0)
    )
    return next(written, _MOST_DECIMALS)


def _of_all(values: Floats, y: Floats) -> Iterator[Summary]:
    """Takes a number, or a pair such as a range. Round numbers agree by chance too often."""
    for value in values[np.isfinite(values)] if values.size <= 2 else ():
        decimals = _decimals(value)
        digits = int(str(round(abs(value) * 10**decimals)).rstrip("0") or 0)
        is_round = digits <= 10 or (digits < 1000 and digits % 5 == 0)
        for what, function in (_SUMMARIES | _RARER if digits > 100 else _SUMMARIES).items():
            summary = function(y)
            is_extreme = what in ("minimum", "maximum")
            if is_extreme and np.mean(y == summary) > max(0.02, 1 / y.size):
                continue  # Ties show a floor, a ceiling or the end of a scale.
            is_exact = bool(np.isclose(value, summary, 1e-6, 0))
            if is_exact and is_extreme and digits > 1 and abs(value) * 10 ** _decimals(y) >= 25:
                yield Summary(f"the {what}", digits > 100 or _decimals(y) > 0)
            elif abs(value - summary) <= 0.5001 * 10.0**-decimals and not is_round:
                is_certain = digits > 1000 or (is_exact and digits > 100)
                yield Summary(f"the {what}" if is_exact else f"the rounded {what}", is_certain)


def _of_groups(values: Floats, y: Floats, data: Data) -> Iterator[Summary]:
    """Takes a value for each row of the outcome, or for each level of an index."""
    if not 1 < values.size <= min(y.size / 2, _MOST_GROUPS) or np.unique(values).size < 2:
        return
    groupings = [list(y)] if y.ndim > 1 and len(y) == values.size else []
    levels = np.arange(1, values.size + 1)
    for index in (np.asarray(each) for each in data.values() if np.shape(each) == y.shape):
        if np.array_equal(np.unique(index), levels):
            groupings.append([y[index == level] for level in levels])
    for groups in groupings if _decimals(y) or values.size > 4 else ():
        for what, function in _SUMMARIES.items():
            if all(
                np.isclose(function(x), value, 1e-3, 0)
                for x, value in zip(groups, values, strict=True)
            ):
                yield Summary(f"each group's {what}", True)
