"""Test whether forecast probabilities of a binary outcome are calibrated.

The null distributions come from redrawing each outcome with its forecast probability.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from bfcheck.base.arrays import Bools, Floats

RESAMPLES = 10_000
_MOST_RESAMPLES = 200_000
_ENOUGH_EXCEEDANCES = 20
_MOST_REDRAWN_OUTCOMES = 4e8
"""This limits the time that one test takes on a very long table."""
_WORKING_BYTES = 30_000_000


class ResampledTest(NamedTuple):
    """A test statistic, its p-value, and the 95% quantile of its null distribution."""

    statistic: float
    p_value: float
    limit_95: float


class Forecasts:
    """Forecast probabilities, grouped into their distinct values (`levels`) in rising order."""

    def __init__(self, probabilities: Floats) -> None:
        self.levels, self._level_of, self.counts = np.unique(
            probabilities, return_inverse=True, return_counts=True
        )
        self._weights = self.counts.astype(float)
        self._size = probabilities.size

    def hits(self, outcomes: Bools) -> Floats:
        """Count the true outcomes at each level."""
        return np.bincount(self._level_of, outcomes, self.levels.size).astype(float)

    def redraw(self, rng: np.random.Generator, times: int) -> Floats:
        """Simulate `times` rows of hits, assuming that the forecasts are calibrated."""
        shape = (times, self.levels.size)
        if self.levels.size == self._size:
            return (rng.random(shape) < self.levels).astype(float)
        return rng.binomial(self.counts, self.levels, shape).astype(float)

    def recalibrated(self, hits: Floats) -> Floats:
        """Return the isotonic regression of the outcomes on the forecasts, for each row of hits."""
        # With each row lifted above the last, one regression does them all.
        lifts = 2.0 * np.arange(len(hits))[:, np.newaxis]
        lifted, weights = hits / self._weights + lifts, np.tile(self._weights, len(hits))
        return isotonic_regression(lifted.ravel(), weights=weights).x.reshape(hits.shape) - lifts

    def scores(self, hits: Floats) -> Floats:
        """Return the miscalibration and the summed Brier score of each row of hits.

        Miscalibration is how much the mean Brier score falls when the forecasts are recalibrated.
        """
        total = hits.sum(axis=1)
        brier = self._weights @ self.levels**2 - 2 * hits @ self.levels + total
        # A least-squares fit is orthogonal to its residuals, so its own score is Σy − Σy·fit.
        best = total - (hits * self.recalibrated(hits)).sum(axis=1)
        return np.column_stack([(brier - best) / self._size, brier])


def calibration_tests(
    probabilities: Floats,
    outcomes: Bools,
    rng: np.random.Generator,
    level: float,
    resamples: int = RESAMPLES,
) -> tuple[ResampledTest, ResampledTest]:
    """Return the miscalibration test and the Brier score test.

    While a p-value is small, resampling goes on until it can be compared with `level`.
    """
    forecasts = Forecasts(probabilities)
    observed = forecasts.scores(forecasts.hits(outcomes)[np.newaxis])[0]
    # A redraw that repeats the observed outcomes must count as a tie, despite rounding error.
    threshold = observed - 1e-10 * np.abs(observed) - np.array([1e-11, 1e-14 * probabilities.size])
    affordable = max(1000, int(_MOST_REDRAWN_OUTCOMES / forecasts.levels.size))
    least = min(resamples, affordable // 2)
    most = max(least, min(int(5 / level), _MOST_RESAMPLES, affordable))
    block = max(1, min(500, 200_000 // forecasts.levels.size))
    # Once it has freed an array this large, glibc keeps as much memory for the next block. Asking
    # the system for it anew each time takes a third of the time on a long table.
    np.empty(_WORKING_BYTES, np.uint8)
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
    """Return the resampling p-value, extrapolated if there are too few resamples for `level`."""
    exceedances = int(np.sum(null >= observed))
    counted = (exceedances + 1) / (null.size + 1)
    if exceedances or counted <= level:
        return counted
    # An exponential tail is conservative, because both statistics have lighter ones.
    top = np.sort(null)[-101:]
    scale = max(float(np.mean(top[1:] - top[0])), float(top[-1] - top[0]) / 5, 1e-300)
    return min(counted, float(100 / null.size * np.exp(-min((observed - top[0]) / scale, 700))))
