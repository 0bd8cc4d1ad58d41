"""Finds the peaks of a density, and draws from around them."""

import numpy as np
from scipy.special import softmax

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.evidence.smc import WithGradient

_STEPS = 40
_GROWTH, _SHRINKAGE = 1.5, 0.4
_MOST_COORDINATES = 50
_PROPOSALS, _DRAWS = 1000, 200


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


@np.errstate(all="ignore")
def draws_around_peak(
    with_gradient: WithGradient, peak: Floats, spread: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Returns rough draws from a mode with their log densities, by Laplace's approximation.

    `spread` is a guess at each coordinate's scale. Raises `FitError` if the mode is far from
    normal.
    """
    if peak.size > _MOST_COORDINATES:
        raise FitError("there are too many parameters")
    for _ in range(2):  # Newton's steps, since a climber may have stopped short.
        slopes = with_gradient(peak + np.r_[[0 * spread], np.diag(1e-5 * spread)])[1] * spread
        curvature = (slopes[0] - slopes[1:]) / 1e-5
        if not np.isfinite(curvature).all():
            raise FitError("the density is not smooth here")
        precisions, axes = np.linalg.eigh((curvature + curvature.T) / 2)
        if precisions.min() <= 0:
            raise FitError("this is no peak")
        peak = peak + spread * (axes @ (slopes[0] @ axes / precisions))
    standard = rng.standard_normal((_PROPOSALS, peak.size))
    points = peak + spread * ((standard / precisions**0.5) @ axes.T)
    values = with_gradient(points)[0]
    weights = softmax(values + (standard**2).sum(axis=1) / 2)
    if not 1 / (weights @ weights) >= 1.5 * _DRAWS:
        raise FitError("the mode is not nearly normal")
    chosen = rng.choice(_PROPOSALS, _DRAWS, p=weights)
    return points[chosen], values[chosen]
