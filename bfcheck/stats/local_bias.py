"""Estimates the bias of computed log Bayes factors near one value, from the true models."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from bfcheck.base.arrays import Bools, Floats
from bfcheck.stats.evidence_errors import Limits
from bfcheck.stats.shares import share_limits

_LARGEST_BIAS = 50


def bias_near(
    distances: Floats, log_odds: Floats, is_model: Bools, information: float, level: float
) -> Limits:
    """Returns the computed log odds less those of the simulations with the least `distances`.

    It takes as many as should give a standard error of 1 / √`information`. The distances must
    depend on the data alone, so that the model's count among them is at most binomial in spread.
    """
    order = np.argsort(distances, kind="stable")
    gained = np.cumsum(expit(log_odds[order]) * expit(-log_odds[order]))
    # Ties stay together, since the simulations come in the order of their true models.
    last = order[min(int(np.searchsorted(gained, information)), order.size - 1)]
    is_near = distances <= distances[last]
    near, hits = log_odds[is_near], int(is_model[is_near].sum())

    def bias_at(share: float) -> float:
        def excess(bias: float) -> float:
            return float(expit(near - bias).mean() - share)

        if excess(-_LARGEST_BIAS) <= 0:
            return -np.inf
        if excess(_LARGEST_BIAS) >= 0:
            return np.inf
        return float(brentq(excess, -_LARGEST_BIAS, _LARGEST_BIAS))

    least, most = share_limits(hits, 0, near.size, level)
    return Limits(bias_at(hits / near.size), bias_at(most), bias_at(least))
