"""Compares samples of many features, chiefly by Kuiper's statistic.

That is the largest difference in the share of values that fall in some range. So it measures what
a rule has rejected, whether from a tail, both tails or the middle.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import bdtrc, ndtr, ndtri

from bfcheck.base.arrays import Floats

Name = TypeVar("Name")

MISSING = -1e6
"""The value of a feature that a draw lacks."""
_MOST_PAIRED = 24
_TELLING, _DISTINCT = 0.65, 0.9


class Difference(NamedTuple):
    distance: float
    columns: tuple[int, ...]
    """The first feature, or pair of them, whose distance is not far below that."""
    compared: int
    """The number of features and pairs."""
    size: float
    """The effective size of the two samples."""

    def p_value(self, margin: float = 0) -> float:
        """Tests that no feature's distance is above `margin`. Ties make it conservative."""
        root = math.sqrt(self.size)
        scaled = (root + 0.155 + 0.24 / root) * (self.distance - margin)
        if scaled < 1:
            return 1.0
        return min(1.0, self.compared * 2 * (4 * scaled**2 - 1) * math.exp(-2 * scaled**2))


class Hole(NamedTuple):
    """The range of one sample's values between two neighbours of another."""

    low: float
    high: float
    share: float
    p_value: float


class Beyond(NamedTuple):
    """The values of one sample that lie outside the range of another."""

    low: float
    high: float
    count_outside: int
    size: int
    other_size: int

    @property
    def share(self) -> float:
        return self.count_outside / self.size

    def p_value(self, margin: float = 0) -> float:
        """Tests that their share is not above `margin`. Ties make it conservative."""
        count = self.count_outside
        if margin:
            return float(bdtrc(count - 1, self.size, margin)) if count else 1.0
        return min(1.0, (count + 1) * (self.size / (self.size + self.other_size)) ** count)


def beyond_range(many: Floats, few: Floats) -> Beyond | None:
    many, few = many[many != MISSING], few[few != MISSING]
    if not (many.size and few.size):
        return None
    count = int(np.sum((few < many.min()) | (few > many.max())))
    return Beyond(many.min(), many.max(), count, few.size, many.size)


def widest_hole(many: Floats, few: Floats) -> Hole | None:
    """Returns None if `many` lie on a grid, whose gaps mean nothing."""
    (edges, ties), few = np.unique(many[many != MISSING], return_counts=True), few[few != MISSING]
    if not few.size or edges.size < _DISTINCT * many.size:
        return None
    gap_of = edges.searchsorted(few)
    is_inside = gap_of == edges.searchsorted(few, "right")
    counts = np.bincount(gap_of[is_inside], minlength=edges.size + 1)[1:-1]
    # Rounding empties the range beside a repeated value, and moves its share only that far.
    counts[np.maximum(ties[:-1], ties[1:]) > 2] = 0
    if not counts.any():
        return None
    inside = few[is_inside & (gap_of == counts.argmax() + 1)]
    chance = edges.size * (few.size / (few.size + edges.size)) ** inside.size
    return Hole(inside.min(), inside.max(), inside.size / few.size, min(1.0, chance))


def most_unlike_range(one: Floats, other: Floats) -> tuple[float, float]:
    """Returns the range whose shares differ by Kuiper's statistic."""
    values = np.unique(np.append(one, other))
    ours, theirs = (np.sort(x).searchsorted(values, "right") / x.size for x in (one, other))
    gaps = np.append(0, ours - theirs)
    first, last = sorted((gaps.argmin(), gaps.argmax()))
    return values[first], values[max(last - 1, first)]


def as_table(*samples: Sequence[Mapping[Name, float]]) -> tuple[list[Name], list[Floats]]:
    """Returns the features' names, and each sample with a row for each draw."""
    titles = list(dict.fromkeys(title for sample in samples for each in sample for title in each))
    return titles, [
        np.array([[each.get(x, MISSING) for x in titles] for each in sample]).reshape(
            len(sample), len(titles)
        )
        for sample in samples
    ]


def p_value_of_independence(one: Floats, other: Floats) -> float:
    """Tests every rank correlation between a column of one and a column of the other."""
    varying = [each[:, np.ptp(each, axis=0) > 0] for each in (one, other)]
    if not all(each.size for each in varying):
        return 1.0
    ours, theirs = ((x - x.mean(0)) / x.std(0) for x in map(_midranks, varying))
    scores = ours.T @ theirs / math.sqrt(len(one))
    return min(1.0, 2 * scores.size * float(ndtr(-np.abs(scores).max())))


def largest_difference(one: Floats, other: Floats) -> Difference:
    """Each has a row for each draw. The first columns are compared in pairs too."""
    pooled, size = np.vstack([one, other]), len(one) * len(other) / (len(one) + len(other))
    if not np.ptp(pooled, axis=0).any():
        return Difference(0.0, (), 1, size)
    scores = ndtri((_midranks(pooled) + 0.5) / len(pooled))
    varying = np.flatnonzero(np.ptp(scores, axis=0) > 0).tolist()
    columns: list[tuple[int, ...]] = [(each,) for each in varying]
    columns += combinations(varying[:_MOST_PAIRED], 2)
    features = np.column_stack([scores[:, each].prod(axis=1) for each in columns])
    distances = _kuiper(features, len(one))
    shown = int(np.argmax(distances >= _TELLING * distances.max()))
    return Difference(float(distances.max()), columns[shown], len(columns), size)


def _midranks(values: Floats) -> Floats:
    def of_column(column: Floats) -> Floats:
        ordered = np.sort(column)
        return (
            ordered.searchsorted(column, "left") + ordered.searchsorted(column, "right") - 1
        ) / 2

    return np.apply_along_axis(of_column, 0, values)


def _kuiper(pooled: Floats, first: int) -> Floats:
    order = np.argsort(pooled, axis=0)
    steps = np.where(order < first, 1 / first, -1 / (len(pooled) - first))
    is_last_of_ties = np.diff(np.take_along_axis(pooled, order, axis=0), axis=0) > 0
    gaps = np.where(is_last_of_ties, steps.cumsum(axis=0)[:-1], 0)
    return gaps.max(axis=0, initial=0) - gaps.min(axis=0, initial=0)
