"""The size of a constant error in log Bayes factors, and their calibration slope."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr, ndtri

from bfcheck.arrays import Bools, Floats

_FAR = 1e6
"""Log Bayes factors beyond this count as infinite."""


class BiasEstimate(NamedTuple):
    estimate: float
    low: float
    high: float
    p_value: float


def estimate_bias(
    log_bf: Floats, is_model: Bools, alpha: float, shift_error: float = 0.0
) -> BiasEstimate:
    """Computed minus correct log BF, from the simulations of one model and of the reference.

    With q(δ) = expit(log_bf + log(n₁/n₀) − δ), the estimate solves Σq = n₁. The test and the
    interval invert that score, so they hold where a Wald test is liberal or has no variance.
    `shift_error` is the standard error of a constant that was subtracted from every log BF.
    """
    counts = np.array([np.sum(~is_model), np.sum(is_model)])
    if counts.min() == 0:
        return BiasEstimate(np.nan, -np.inf, np.inf, 1.0)
    log_odds = log_bf + np.log(counts[1] / counts[0])

    def excess(bias: float) -> float:
        return float(expit(log_odds - bias).sum() - counts[1])

    def score(bias: float) -> float:
        q = expit(log_odds - bias)
        slope = float(q @ (1 - q))
        implied = slope - slope**2 * (1 / counts).sum()
        observed = counts[0] * q[~is_model].var() + counts[1] * q[is_model].var()
        # The ½ and the 1 allow for rare data sets with extreme Bayes factors that did not come up.
        variance = max(implied, observed) + (slope * shift_error) ** 2 + 1
        gap = float(q.sum() - counts[1])
        return float(np.sign(gap) * max(abs(gap) - 0.5, 0) / np.sqrt(variance))

    def crossing(function: Callable[[float], float], level: float) -> float:
        if function(-_FAR) <= level:
            return -np.inf
        if function(_FAR) >= level:
            return np.inf
        return float(
            brentq(lambda bias: function(bias) - level, -_FAR, _FAR, xtol=1e-10, maxiter=500)
        )

    critical = -float(ndtri(alpha / 2))
    # Where the models separate, the sum is flat at n₁ and no one root means anything.
    below, above = crossing(excess, 1e-7), crossing(excess, -1e-7)
    estimate = (below + above) / 2 if np.isfinite([below, above]).all() else np.nan
    low, high = crossing(score, critical), crossing(score, -critical)
    return BiasEstimate(estimate, low, high, float(2 * ndtr(-abs(score(0.0)))))


def calibration_slope(log_bf: Floats, is_model: Bools) -> tuple[float, float] | None:
    """The slope of a logistic regression of the truth on the log BF, and its standard error.

    It is 1 for correct Bayes factors, and less for noisy or overconfident ones.
    """
    finite = np.isfinite(log_bf)
    log_bf, truth = log_bf[finite].clip(-50, 50), is_model[finite]
    if truth.all() or not truth.any() or np.ptp(log_bf) < 1e-9:
        return None
    design = np.column_stack([np.ones_like(log_bf), log_bf - log_bf.mean()])
    coefficients = np.zeros(2)
    for _ in range(50):
        fitted = expit(design @ coefficients)
        covariance = np.linalg.pinv(design.T @ (design * (fitted * (1 - fitted))[:, None]))
        step = covariance @ design.T @ (truth - fitted)
        coefficients += step
        if np.abs(step).max() < 1e-8 and covariance[1, 1] > 0:
            return float(coefficients[1]), float(np.sqrt(covariance[1, 1]))
    return None
