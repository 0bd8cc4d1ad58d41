"""Tests whether draws can have come from a density, without knowing its normalising constant.

Under that density, the Metropolis probability of accepting a move has the same mean as that of
accepting its inverse. Draws from elsewhere are more readily moved one way than the other.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import stdtr

from bfcheck.arrays import Floats
from bfcheck.stats.mcmc import effective_size

_MOST_DRAWS = 1000
_MOST_COORDINATES = 10
_SHIFT, _LOG_STRETCH = 1.0, 0.5


def stationarity_p_value(
    points: Floats, values: Floats, log_density: Callable[[Floats], Floats]
) -> float:
    """`points` holds the draws as [chain, draw, coordinate], and `values` their log densities."""
    chains, draws, dimension = points.shape
    # The moves are fitted to the first half of each chain, and tried on the second.
    fitted = points[:, : draws // 2].reshape(-1, dimension)
    centre, spread = np.median(fitted, axis=0), fitted.std(axis=0)
    kept = slice(draws // 2, None, max(1, chains * draws // (2 * _MOST_DRAWS)))
    tried, at_tried = points[:, kept].reshape(-1, dimension), values[:, kept].ravel()

    def accepted(shift: Floats, stretch: Floats) -> Floats:
        moved = centre + (tried - centre) * np.exp(stretch) + shift
        return np.exp(np.minimum(0, log_density(moved) - at_tried + stretch.sum()))

    # Small groups of coordinates, and all of them at once.
    groups = (
        np.arange(dimension) % _MOST_COORDINATES
        == np.arange(min(dimension, _MOST_COORDINATES))[:, None]
    )
    p_values, still = [], np.zeros(dimension)
    for group in (*groups, np.ones(dimension, bool)):
        size = group / np.sqrt(group.sum())
        for shift, stretch in ((_SHIFT * spread * size, still), (still, _LOG_STRETCH * size)):
            gaps = (accepted(shift, stretch) - accepted(-shift, -stretch)).reshape(chains, -1)
            p_values.append(_p_value_of_mean(gaps))
    return min(1.0, min(p_values) * len(p_values))


def _p_value_of_mean(values: Floats) -> float:
    size = min(values.size, effective_size(values))
    # The terms lie within ±1, so a sample that shows next to no spread may have missed some.
    variance = values.var() + 1 / size
    return float(2 * stdtr(max(size - 1, 1), -abs(values.mean()) * np.sqrt(size / variance)))
