"""Finds a parameter that only changes the units of an improper one, as `k` does in `k * mu`.

Moving it is then the same as moving the improper ones along a flow. A flow that keeps their
prior's measure is harmless, as when random effects shift a flat intercept.
"""

from collections.abc import Callable, Iterable

import numpy as np

from bfcheck.base.arrays import Bools, Floats

_EXACT, _PRESENT = 1e-8, 1e-5
_SPARE_POINTS = 8

Gradient = Callable[[Floats], Floats]


def rescaled(
    likelihood: Gradient,
    improper_prior: Gradient,
    near: Floats,
    shared: list[int],
    others: Iterable[list[int]],
) -> Bools:
    """Marks the `shared` coordinates that a parameter among the `others` rescales.

    `near` are points near the posterior. The prior includes its Jacobian.
    """
    rng, count = np.random.default_rng(0), 2 * len(shared) + _SPARE_POINTS
    points = np.tile(near[0] + rng.uniform(-0.3, 0.3, near.shape[1]), (count, 1))
    steps = rng.uniform(-1, 1, (count, len(shared))) * (3 * near[:, shared].std(axis=0) + 0.1)
    points[:, shared] += steps
    slopes, found = likelihood(points), np.zeros(len(shared), bool)
    if not np.isfinite(slopes).all():
        return found
    columns = np.hstack([slopes[:, shared], slopes[:, shared] * steps])
    lengths = np.linalg.norm(columns, axis=0) + np.finfo(float).tiny
    prior_slopes = improper_prior(points)[:, shared]
    for own in others:
        together = slopes[:, own].sum(axis=1)
        weights = np.linalg.lstsq(columns / lengths, together)[0] / lengths
        if np.linalg.norm(together - columns @ weights) < _EXACT * np.linalg.norm(together):
            shifts, stretches = np.split(weights, 2)
            divergences = stretches + (shifts + stretches * steps) * prior_slopes
            if np.abs(divergences.sum(axis=1)).max() > _PRESENT:
                found |= np.abs(divergences).max(axis=0) > _PRESENT
    return found
