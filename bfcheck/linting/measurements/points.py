"""Binds a rewritten program, and finds points at which to examine its density."""

from collections.abc import Callable, Sequence

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.models.stan import StanModel
from bfcheck.stan.engines.sampling import BoundModel, stacked
from bfcheck.stan.language.program import Program

Bind = Callable[[Program, Data], BoundModel]


def binder(model: StanModel) -> Bind:
    """Returns a function that binds rewrites of the model on the engine that needs no compiler."""

    def bind(program: Program, data: Data) -> BoundModel:
        return StanModel(program).with_all_constants().bind(model.unwrapped(data), 1)

    return bind


def random_points(dimension: int, count: int = 40) -> Floats:
    """Returns the same points at each call, from near the origin to well away from it."""
    points = np.random.default_rng(0).uniform(-1, 1, (count, dimension))
    return points * np.geomspace(0.1, 4, count)[:, np.newaxis]


def finite_points(model: BoundModel, count: int) -> Floats:
    """Returns up to `count` varied points at which the density is not zero."""
    points = np.roll(random_points(len(model.coordinates())), -20, axis=0)
    return points[np.isfinite(model.log_density(points))][:count]


def unconstrained(model: BoundModel, draws: Sequence[Data], count: int = 3) -> Floats:
    """Returns the first `count` of the draws at which the density is not zero, as points."""
    if not (draws and model.coordinates()):
        return np.zeros((len(draws[:1]), len(model.coordinates())))
    points = model.unconstrain(stacked(draws))
    has_density = np.isfinite(model.log_density(np.nan_to_num(points)) + points.sum(axis=1))
    return points[has_density][:count]


def finite_point(model: BoundModel) -> Floats | None:
    """Returns the best of some random points, unless the density is zero at all of them."""
    points = random_points(len(model.coordinates()))
    values = model.log_density(points)
    return points[values.argmax()] if np.isfinite(values.max()) else None
