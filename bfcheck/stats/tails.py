"""The tails of distributions: the Pareto index of a sample, and saddlepoint tail probabilities."""

import numpy as np
from scipy.special import ndtr

from bfcheck.base.arrays import Floats


def pareto_index(values: Floats) -> float | None:
    """Estimate the Pareto k of the right tail, by the method of Zhang and Stephens (2009).

    Above 0.7, the mean of the values is unreliable. Returns None if there are too few distinct
    values in the tail.
    """
    ordered = np.sort(values, axis=None)
    length = int(min(0.2 * ordered.size, 3 * np.sqrt(ordered.size)))
    excess = ordered[-length:] - ordered[-length - 1]
    if length < 5 or (quartile := excess[int(length / 4 + 0.5) - 1]) <= 1e-12 * excess[-1]:
        return None
    count = 30 + int(np.sqrt(length))
    grid = 1 / excess[-1] + (1 - np.sqrt(count / (np.arange(count) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-grid[:, None] * excess).mean(axis=1)
    log_likelihood = length * (np.log(-grid / shapes) - shapes - 1)
    weights = np.exp(log_likelihood - log_likelihood.max())
    shape = np.log1p(-(weights @ grid / weights.sum()) * excess).mean()
    # The weak prior of Pareto smoothed importance sampling, which steadies short tails.
    return float((length * shape + 5) / (length + 10))


def saddlepoint_tail(signed_root: float, scaled_tilt: float) -> float:
    """Approximate an upper tail probability by the formula of Lugannani and Rice.

    For a cumulant generating function K and the saddlepoint t that solves K′(t) = x,
    `signed_root` is sign(t) √(2(tx − K(t))) and `scaled_tilt` is t √K″(t).
    """
    density = np.exp(-(signed_root**2) / 2) / np.sqrt(2 * np.pi)
    return float(ndtr(-signed_root) + density * (1 / scaled_tilt - 1 / signed_root))
