"""Finds priors that are flat along a combination of parameters, as a random walk's level is."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import null_space

from bfcheck.base.arrays import Floats
from bfcheck.stan.engines.sampling import BoundModel

_MOST_COORDINATES = 2500
_FAR = 1e5


def flat_combinations(
    model: BoundModel, point: Floats, free: Sequence[int]
) -> dict[int, list[int]]:
    """Returns each flat direction's first coordinate, with all the coordinates that it moves.

    `free` holds the unbounded coordinates. The gradient is everywhere at right angles to such a
    direction, so it is in the null space of the gradients at many points.
    """
    if not 1 < len(free) <= _MOST_COORDINATES:
        return {}
    points = np.tile(point, (len(free) + 10, 1))
    points[:, free] += np.random.default_rng(0).normal(0, 0.3, (len(points), len(free)))
    slopes = model.gradient(points)[:, free]
    slopes = slopes[np.isfinite(slopes).all(axis=1)]
    if len(slopes) < len(free):
        return {}
    scales = np.abs(slopes).max(axis=0)
    scales[scales == 0] = 1
    directions = list(null_space(slopes / scales, rcond=1e-11).T / scales)
    found = {}
    while directions:
        # Eliminating from the first coordinate on names the same ones in models that share them.
        directions = [each / np.abs(each).max() for each in directions]
        first = int(np.argmax((np.abs(directions) > 1e-6).any(axis=0)))
        direction = directions.pop(int(np.abs(directions)[:, first].argmax()))
        directions = [each - direction * each[first] / direction[first] for each in directions]
        probes = np.tile(point, (3, 1))
        probes[:, free] += np.outer([0, _FAR, -_FAR], direction)
        if np.ptp(model.log_density(probes)) < 1e-2:
            found[free[first]] = [free[int(at)] for at in np.flatnonzero(np.abs(direction) > 1e-6)]
    return found
