"""Compares samples of many features, chiefly by Kuiper's statistic.

That is the largest difference in the share of values that fall in some range. So it measures what
a rule has rejected, whether from a tail, both tails or the middle.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from bfcheck.base.arrays import Floats

MISSING = -1e6
"""The value of a feature that a draw lacks."""
_MOST_PAIRED = 24
_TELLING = 0.65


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


def as_table(*samples: Sequence[Mapping[str, float]]) -> tuple[list[str], list[Floats]]:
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
    pooled = np.vstack([one, other])
    scores = ndtri((_midranks(pooled) + 0.5) / len(pooled))
    varying = np.flatnonzero(np.ptp(scores, axis=0) > 0).tolist()
    columns: list[tuple[int, ...]] = [(each,) for each in varying]
    columns += combinations(varying[:_MOST_PAIRED], 2)
    size = len(one) * len(other) / len(pooled)
    if not columns:
        return Difference(0.0, (), 1, size)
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
