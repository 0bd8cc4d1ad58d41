"""The Pareto tail index, by the estimator of Zhang and Stephens (2009)."""

import numpy as np

from bfcheck.arrays import Floats


def pareto_index(values: Floats) -> float | None:
    """The shape of the right tail; above 0.7 a mean of such values is unreliable."""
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
