"""Judges whether a simulator draws what a program describes, from many draws of each."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.records.result import Check
from bfcheck.stats.two_samples import MISSING, Difference, as_table, largest_difference
from bfcheck.verdict.checks import FAMILIES

_STAGES = (300, 1200)
"""The draws that `accept` must keep. Only a doubt leads to the second, which then decides."""
_MARGIN = 0.05
"""A simulator that differs by a smaller share does not fail."""
_DOUBT = 0.02
"""At this p-value the draws count as unlike."""

Features = Mapping[str, float] | None
"""Those of one draw, or None if `accept` rejected it."""


class Pair(NamedTuple):
    """A draw of the simulator, and one of the program on the same covariates."""

    own: Features
    derived: Features


class DrawComparison(NamedTuple):
    check: Check
    difference: str | None
    """Unless the draws agree."""


def compare_draws(
    model: str, draw: Callable[[int], Sequence[Pair]], level: float
) -> DrawComparison:
    """`draw(n)` gives fresh pairs, in about n of which the simulator's own is kept."""
    for count in _STAGES:
        pairs = draw(count)
        found = _compared(model, [x.own for x in pairs], [x.derived for x in pairs], level)
        if not found.difference:
            break
    return found


def _compared(
    model: str, own: Sequence[Features], derived: Sequence[Features], level: float
) -> DrawComparison:
    kept = [[each for each in draws if each is not None] for draws in (own, derived)]
    found = [_in_acceptance(own, derived)]
    if all(kept):
        found.append(_in_features(*kept))
    difference, words = min(found, key=lambda each: each[0].p_value())
    p_value = min(1.0, len(found) * difference.p_value(_MARGIN))
    check = FAMILIES["simulator"].check(
        "draws", model, difference.distance, p_value, passed=p_value > level, level=level
    )
    return DrawComparison(check, words if difference.p_value() < _DOUBT else None)


def _in_acceptance(own: Sequence[Features], derived: Sequence[Features]) -> tuple[Difference, str]:
    ours, theirs = (np.array([[x is not None] for x in each], float) for each in (own, derived))
    words = f"`accept` keeps {ours.mean():.0%} of its data sets, and {theirs.mean():.0%} of the "
    return largest_difference(ours, theirs), f"{words}program's"


def _in_features(
    own: Sequence[Mapping[str, float]], derived: Sequence[Mapping[str, float]]
) -> tuple[Difference, str]:
    titles, (ours, theirs) = as_table(own, derived)
    difference = largest_difference(ours, theirs)
    if len(difference.columns) != 1:
        which = " and ".join(titles[at] for at in difference.columns)
        return difference, f"{which} are related otherwise than in the program's draws"
    (at,) = difference.columns
    return difference, (
        f"{titles[at]} is mostly {_span(ours[:, at])}, but {_span(theirs[:, at])} in the "
        "program's draws"
    )


def _span(features: Floats) -> str:
    values = np.sinh(features[features != MISSING])
    low, high = np.quantile(values, [0.05, 0.95], method="nearest") if values.size else (0, 0)
    return f"{low:z.3g} to {high:z.3g}"
