"""Takes many points uphill at once, towards the peaks of a density."""

import numpy as np

from bfcheck.arrays import Floats
from bfcheck.evidence.smc import WithGradient

_STEPS = 40
_GROWTH, _SHRINKAGE = 1.5, 0.4


@np.errstate(all="ignore")
def climb(with_gradient: WithGradient, points: Floats, first_step: Floats) -> tuple[Floats, Floats]:
    """Returns where the points end, and their log densities.

    Each coordinate follows the sign of its gradient, by a step that grows until that sign changes
    (Riedmiller and Braun, 1993), so the parameters' units do not matter. No point ever goes down.
    """
    values, slopes = with_gradient(points)
    steps = np.broadcast_to(first_step, points.shape)
    for _ in range(_STEPS):
        tried = points + steps * np.sign(slopes)
        new_values, new_slopes = with_gradient(tried)
        rose = ((new_values > values) & np.isfinite(new_values + new_slopes.sum(axis=1)))[:, None]
        has_turned = ~(slopes * new_slopes > 0)
        steps = steps * np.where(has_turned, _SHRINKAGE, np.where(rose, _GROWTH, 0.8))
        points, slopes = np.where(rose, tried, points), np.where(rose, new_slopes, slopes)
        values = np.where(rose[:, 0], new_values, values)
    return points, values
