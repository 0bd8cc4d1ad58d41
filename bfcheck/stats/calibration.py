"""Calibration of binary forecasts, tested by redrawing the outcomes from the forecasts."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from bfcheck.arrays import Bools, Floats

RESAMPLES = 10_000
_MOST_RESAMPLES = 200_000
_ENOUGH_EXCEEDANCES = 20
_WORK = 4e8
"""Outcomes redrawn for one test at most, which bounds the time on very long tables."""


class ResampledTest(NamedTuple):
    statistic: float
    p_value: float
    limit_95: float


class Forecasts:
    """Probabilities in order, with equal ones pooled."""

    def __init__(self, probabilities: Floats) -> None:
        self.levels, self._level_of, counts = np.unique(
            probabilities, return_inverse=True, return_counts=True
        )
        self.counts = counts
        self._weights = counts.astype(float)
        self._size = probabilities.size

    def hits(self, outcomes: Bools) -> Floats:
        return np.bincount(self._level_of, weights=outcomes, minlength=self.levels.size).astype(
            float
        )

    def redraw(self, rng: np.random.Generator, times: int) -> Floats:
        shape = (times, self.levels.size)
        if self.levels.size == self._size:
            return (rng.random(shape) < self.levels).astype(float)
        return rng.binomial(self.counts, self.levels, shape).astype(float)

    def recalibrated(self, hits: Floats) -> Floats:
        """The isotonic regression of the outcomes on the forecasts."""
        return isotonic_regression(hits / self._weights, weights=self._weights).x

    def scores(self, hits: Floats) -> Floats:
        """Miscalibration and the summed Brier score, for each row of hits."""
        total = hits.sum(axis=1)
        brier = self._weights @ self.levels**2 - 2 * hits @ self.levels + total
        # A least-squares fit is orthogonal to its residuals, so its own score is Σy − Σy·fit.
        best = total - np.array([row @ self.recalibrated(row) for row in hits])
        return np.column_stack([(brier - best) / self._size, brier])


def calibration_tests(
    probabilities: Floats,
    outcomes: Bools,
    rng: np.random.Generator,
    level: float,
    resamples: int = RESAMPLES,
) -> tuple[ResampledTest, ResampledTest]:
    """The miscalibration and Brier tests, with p-values that can fall below `level`."""
    forecasts = Forecasts(probabilities)
    observed = forecasts.scores(forecasts.hits(outcomes)[np.newaxis])[0]
    # The same outcomes must tie, though a sum over all simulations rounds differently each time.
    threshold = observed - 1e-10 * np.abs(observed) - 1e-14 * np.array([1, probabilities.size])
    affordable = max(1000, int(_WORK / forecasts.levels.size))
    least = min(resamples, affordable // 2)
    most = max(least, min(int(5 / level), _MOST_RESAMPLES, affordable))
    block = max(1, min(500, 200_000 // forecasts.levels.size))
    blocks: list[Floats] = []
    exceedances = np.zeros(2)
    while (drawn := len(blocks) * block) < least or (
        drawn < most and exceedances.min() < _ENOUGH_EXCEEDANCES
    ):
        blocks.append(forecasts.scores(forecasts.redraw(rng, block)))
        exceedances += (blocks[-1] >= threshold).sum(axis=0)
    null = np.concatenate(blocks)
    first, second = (
        ResampledTest(
            float(observed[at]),
            _p_value(null[:, at], threshold[at], level),
            float(np.quantile(null[:, at], 0.95)),
        )
        for at in range(2)
    )
    return first, second


def _p_value(null: Floats, observed: float, level: float) -> float:
    exceedances = int(np.sum(null >= observed))
    counted = (exceedances + 1) / (null.size + 1)
    if exceedances or counted <= level:
        return counted
    # The floor is above the level. Both statistics have tails lighter than an exponential one.
    top = np.sort(null)[-101:]
    scale = max(float(np.mean(top[1:] - top[0])), float(top[-1] - top[0]) / 5, 1e-300)
    return min(counted, float(100 / null.size * np.exp(-min((observed - top[0]) / scale, 700))))
