"""Two-sided tests that the mean of some probabilities equals a target.

The target may itself be an estimate, and `target_error` is then its standard error.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtr, stdtrit

from bfcheck.base.arrays import Floats
from bfcheck.stats.tails import saddlepoint_tail


class MeanTest(NamedTuple):
    """A test statistic, its p-value, and a 1 − alpha confidence interval for the mean."""

    statistic: float
    p_value: float
    low: float
    high: float


def t_test(values: Floats, target: float, alpha: float, target_error: float = 0.0) -> MeanTest:
    """Run a one-sample t test."""
    mean, freedom = float(values.mean()), values.size - 1
    own_error = float(values.std(ddof=1) / np.sqrt(values.size))
    statistic = (mean - target) / max(float(np.hypot(own_error, target_error)), 1e-12)
    p_value = float(2 * stdtr(freedom, -abs(statistic)))
    half_width = -float(stdtrit(freedom, alpha / 2)) * own_error
    return MeanTest(statistic, p_value, mean - half_width, mean + half_width)


def gaffke_test(values: Floats, target: float, alpha: float, target_error: float = 0.0) -> MeanTest:
    """Run Gaffke's test, which is valid for any distribution on [0, 1] and any sample size."""
    upper, lower = np.append(values, 1.0), np.append(1 - values, 1.0)
    above = _chance_above(upper, target, target_error)
    below = _chance_above(lower, 1 - target, target_error)
    low, high = 1 - _upper_limit(lower, alpha / 2), _upper_limit(upper, alpha / 2)
    return MeanTest(float(values.mean()), min(1.0, 2 * min(above, below)), low, high)


def upper_limit(values: Floats, most: float, tail: float) -> float:
    """Return Gaffke's upper confidence limit for the mean of values that cannot exceed `most`."""
    least = values.min(initial=most)
    if least >= most:
        return most
    scaled = (np.append(values, most) - least) / (most - least)
    return least + (most - least) * _upper_limit(scaled, tail)


def p_value_of_negative_mean(values: Floats, most: float) -> float:
    """Return Gaffke's p-value against a mean of 0 or more, for values that cannot exceed `most`."""
    return _chance_above(np.append(values, most), 0.0)


def _upper_limit(values: Floats, tail: float) -> float:
    """Return the level at which `_chance_above` is `tail`, for values whose largest is 1.

    Each saddlepoint weighs the values by 1 / (pole − value), for some pole above 1. Searching
    for the pole spares a second search for the saddlepoint at each level.
    """

    def level_and_chance(log_height: float) -> tuple[float, float]:
        distances = 1 - values + np.exp(log_height)
        harmonic_mean = 1 / np.mean(1 / distances)
        weights = harmonic_mean / distances
        chance = _tail_of_saddlepoint(1, np.log(weights).sum(), np.square(weights - 1).sum())
        return float(np.mean(weights * values)), chance

    lowest, highest = -30, 8
    if level_and_chance(lowest)[1] > tail:
        return 1.0
    if level_and_chance(highest)[1] > tail:
        highest = brentq(
            lambda height: level_and_chance(height)[1] - tail, lowest, highest, xtol=1e-6
        )
    return level_and_chance(highest)[0]


def _chance_above(values: Floats, level: float, level_error: float = 0.0) -> float:
    """Return the chance that a mean of the values with flat Dirichlet weights is at least `level`.

    That is P(Σ E(value − level) ≥ 0) for independent exponential E. A saddlepoint approximation
    gives it, and unlike resampling can reach very small probabilities.
    """
    gaps = values - level
    noise = (values.size * level_error) ** 2
    if noise == 0 and (gaps.min() >= 0 or gaps.max() <= 0):
        return float(gaps.min() >= 0)

    def slope(tilt: float) -> float:
        return float((gaps / (1 - tilt * gaps)).sum() + noise * tilt)

    inside = 1 - 1e-12
    lowest, highest = inside / min(gaps.min(), -1e-12), inside / max(gaps.max(), 1e-12)
    if slope(lowest) * slope(highest) >= 0:
        return float(slope(0) > 0)
    tilt = brentq(slope, lowest, highest, xtol=1e-12, maxiter=500)
    cumulant = -np.log1p(-tilt * gaps).sum() + noise * tilt**2 / 2
    variance = ((gaps / (1 - tilt * gaps)) ** 2).sum() + noise
    return _tail_of_saddlepoint(np.sign(tilt), cumulant, tilt**2 * variance)


def _tail_of_saddlepoint(sign: float, cumulant: float, tilted_variance: float) -> float:
    root = sign * np.sqrt(max(-2 * cumulant, 0))
    if abs(root) < 1e-3:
        return 0.5
    return float(np.clip(saddlepoint_tail(root, sign * np.sqrt(tilted_variance)), 0, 1))
