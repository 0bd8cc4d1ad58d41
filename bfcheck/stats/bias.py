"""Estimate whether computed log Bayes factors are off by a constant, or by a factor."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr, ndtri

from bfcheck.base.arrays import Bools, Floats
from bfcheck.stats.logistic import fit_logistic

_LARGEST_BIAS = 1e6
"""An estimate or a confidence limit beyond this is reported as infinite."""


class BiasEstimate(NamedTuple):
    """An estimated bias, its confidence interval, and the p-value for a bias of zero."""

    estimate: float
    low: float
    high: float
    p_value: float


def estimate_bias(
    log_bf: Floats, is_model: Bools, alpha: float, shift_error: float = 0.0
) -> BiasEstimate:
    """Estimate the bias δ, the computed minus the correct log Bayes factor.

    `is_model` marks the n₁ simulations of the model; the other n₀ are of the reference model.
    With q(δ) = expit(log_bf + log(n₁/n₀) − δ), the estimate solves Σq = n₁. The p-value and the
    interval come from the score test, which keeps its level where a Wald test does not.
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

    def solve(function: Callable[[float], float], level: float) -> float:
        if function(-_LARGEST_BIAS) <= level:
            return -np.inf
        if function(_LARGEST_BIAS) >= level:
            return np.inf
        ends = -_LARGEST_BIAS, _LARGEST_BIAS
        return float(brentq(lambda bias: function(bias) - level, *ends, xtol=1e-10, maxiter=500))

    critical = -float(ndtri(alpha / 2))
    # If the data separate the models, Σq = n₁ holds over a wide range, so take its middle.
    below, above = solve(excess, 1e-7), solve(excess, -1e-7)
    estimate = (below + above) / 2 if np.isfinite([below, above]).all() else np.nan
    low, high = solve(score, critical), solve(score, -critical)
    return BiasEstimate(estimate, low, high, float(2 * ndtr(-abs(score(0.0)))))


def calibration_slope(log_bf: Floats, is_model: Bools) -> tuple[float, float] | None:
    """Regress the true model on the log Bayes factor, and return the slope and its standard error.

    The logistic slope is 1 for correct Bayes factors, and less for noisy or overconfident ones.
    Returns None if it has no finite estimate, as when the Bayes factors separate the models.
    """
    finite = np.isfinite(log_bf)
    log_bf, truth = log_bf[finite].clip(-50, 50), is_model[finite]
    if truth.all() or not truth.any() or np.ptp(log_bf) < 1e-9:
        return None
    design = np.column_stack([np.ones_like(log_bf), log_bf - log_bf.mean()])
    fit = fit_logistic(design, truth)
    if not fit.converged:
        return None
    variance = np.linalg.inv(fit.information)[1, 1]
    return (float(fit.coefficients[1]), float(np.sqrt(variance))) if variance > 0 else None
