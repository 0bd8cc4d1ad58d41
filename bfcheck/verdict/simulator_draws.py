"""Judges whether a simulator draws what a program describes, from many draws of each."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.records.result import Check
from bfcheck.simulate.features import Feature
from bfcheck.stats.two_samples import (
    MISSING,
    as_table,
    beyond_range,
    largest_difference,
    most_unlike_range,
    widest_hole,
)
from bfcheck.verdict.checks import FAMILIES

_STAGES = (300, 1200)
"""The pairs that `accept` must keep. Only a doubt leads to the second, which then decides."""
_OWN_DRAWS = 2400
"""For finding what it never draws. The simulator's draws cost far less than the program's."""
_MARGIN = 0.05
"""A simulator that differs by a smaller share does not fail, unless it has a hole."""
_DOUBT = 0.01
"""At this p-value the draws count as unlike."""

Features = Mapping[Feature, float]
_Columns = dict[str, tuple[Floats, Floats]]
"""By a feature's title, the simulator's values and the program's."""


class Pair(NamedTuple):
    """A draw of the simulator, and one of the program on the same covariates.

    Either is None if `accept` rejected it.
    """

    own: Features | None
    derived: Features | None


class Draws(Protocol):
    """Fresh draws from one model, of which `accept` has kept about `count` of the simulator's."""

    def pairs(self, count: int) -> Sequence[Pair]: ...

    def own(self, count: int) -> Sequence[Features]: ...


class DrawComparison(NamedTuple):
    check: Check
    difference: str | None
    """Unless the draws agree."""
    is_cut_short: bool
    """Whether the simulator surely lacks an end of some range, if only a small one."""


class _Finding(NamedTuple):
    size: float
    p_unlike: float
    p_wrong: float
    words: str


_NOTHING = _Finding(0, 1, 1, "")


def compare_draws(model: str, draws: Draws, level: float) -> DrawComparison:
    many, cut = draws.own(_OWN_DRAWS), _NOTHING
    for count in _STAGES:
        pairs = draws.pairs(count)
        found = [_in_acceptance(pairs)]
        own, derived = ([x for x in side if x is not None] for side in zip(*pairs, strict=True))
        if own and derived:
            found += [_in_features(own, derived, is_of_order=each) for each in (False, True)]
            columns = _plain_columns(many, derived)
            found += [_hole(columns), cut := _cut(columns)]
        if min(each.p_unlike for each in found) > _DOUBT:
            break
    worst = min(found, key=lambda each: (each.p_wrong, each.p_unlike))
    p_value = min(1.0, len(found) * worst.p_wrong)
    check = FAMILIES["simulator"].check(
        "draws", model, worst.size, p_value, passed=p_value > level, level=level
    )
    shown = worst if not check.passed else min(found, key=lambda each: each.p_unlike)
    difference = shown.words if shown.p_unlike <= _DOUBT else None
    return DrawComparison(check, difference, cut.p_unlike <= level)


def _in_acceptance(pairs: Sequence[Pair]) -> _Finding:
    ours, theirs = np.array([[[x is not None] for x in each] for each in pairs], float).swapaxes(
        0, 1
    )
    found = largest_difference(ours, theirs)
    words = f"`accept` keeps {ours.mean():.0%} of its data sets, and {theirs.mean():.0%} of the"
    return _Finding(found.distance, found.p_value(), found.p_value(_MARGIN), f"{words} program's")


def _in_features(
    own: Sequence[Features], derived: Sequence[Features], *, is_of_order: bool
) -> _Finding:
    """Sorted rows may leave a Bayes factor as it is, so their order only raises a doubt."""
    features, tables = as_table(own, derived)
    chosen = [at for at, each in enumerate(features) if (each.kind == "order") == is_of_order]
    ours, theirs = (each[:, chosen] for each in tables)
    found = largest_difference(ours, theirs)
    titles = [features[chosen[at]].title for at in found.columns]
    words = f"{' and '.join(titles)} are related otherwise than in the program's draws"
    if len(titles) == 1:
        words = _unlike(titles[0], ours[:, found.columns[0]], theirs[:, found.columns[0]])
    p_wrong = 1.0 if is_of_order else found.p_value(_MARGIN)
    return _Finding(found.distance, found.p_value(), p_wrong, words)


def _unlike(title: str, ours: Floats, theirs: Floats) -> str:
    low, high = most_unlike_range(ours, theirs)
    own, other = (np.mean((low <= each) & (each <= high)) for each in (ours, theirs))
    place = "undefined, or low," if low == MISSING else _range(low, high)
    return f"{title} is {place} in {own:.0%} of its draws, and in {other:.0%} of the program's"


def _range(low: float, high: float) -> str:
    return f"between {np.sinh(low):z.3g} and {np.sinh(high):z.3g}"


def _plain_columns(own: Sequence[Features], derived: Sequence[Features]) -> _Columns:
    features, (ours, theirs) = as_table(own, derived)
    return {
        x.title: (ours[:, at], theirs[:, at]) for at, x in enumerate(features) if x.kind == "plain"
    }


def _hole(columns: _Columns) -> _Finding:
    """However small, a hole may lie where the other model's data do, as at no effect."""
    holes = {title: hole for title, each in columns.items() if (hole := widest_hole(*each))}
    if not holes:
        return _NOTHING
    title, hole = min(holes.items(), key=lambda each: each[1].p_value)
    p_value = min(1.0, len(columns) * hole.p_value)
    words = f"{title} is never {_range(hole.low, hole.high)}, as it is in {hole.share:.0%}"
    return _Finding(hole.share, p_value, p_value, f"{words} of the program's draws")


def _cut(columns: _Columns) -> _Finding:
    """A small cut at an end of a range may only guard against overflow."""
    cuts = {title: cut for title, each in columns.items() if (cut := beyond_range(*each))}
    if not cuts:
        return _NOTHING
    title, cut = min(cuts.items(), key=lambda each: each[1].p_value())
    p_unlike, p_wrong = (min(1.0, len(cuts) * cut.p_value(each)) for each in (0, _MARGIN))
    words = f"{title} is always {_range(cut.low, cut.high)}, but outside that in {cut.share:.0%}"
    return _Finding(cut.share, p_unlike, p_wrong, f"{words} of the program's draws")
