"""Logistic regression by Newton's method.

A goodness-of-fit test needs hundreds of small fits, and scikit-learn takes longer to set one up
than to solve it.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bfcheck.base.arrays import Bools, Floats

_MOST_STEPS = 30
"""Enough for a finite estimate. With more, rounding can make a diverging one seem to converge."""


class LogisticFit(NamedTuple):
    """The coefficients after the last Newton step, and the information matrix at that step."""

    coefficients: Floats
    information: Floats
    converged: bool
    """False if, for example, the predictors separate the outcomes and there is no prior."""


def fit_logistic(
    design: Floats,
    outcomes: Bools,
    weights: Floats | float = 1.0,
    prior_precision: float = 0.0,
    tolerance: float = 1e-8,
) -> LogisticFit:
    """Find the posterior mode under independent normal priors with mean zero.

    The default precision of zero gives the maximum likelihood estimate. The iteration stops when
    no coefficient changes by as much as `tolerance`.
    """
    coefficients = np.zeros(design.shape[1])
    penalty = prior_precision * np.eye(design.shape[1])
    for _ in range(_MOST_STEPS):
        fitted = expit(design @ coefficients)
        gradient = (weights * (outcomes - fitted)) @ design - penalty @ coefficients
        information = (design.T * (weights * fitted * (1 - fitted))) @ design + penalty
        try:
            step = np.linalg.solve(information, gradient)
        except np.linalg.LinAlgError:
            break
        coefficients += step
        if np.abs(step).max() < tolerance:
            return LogisticFit(coefficients, information, converged=True)
    return LogisticFit(coefficients, information, converged=False)
