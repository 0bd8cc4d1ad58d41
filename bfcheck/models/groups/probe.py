"""A program's density at random points, to compare with that of other data."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from bfcheck.arrays import Data
from bfcheck.errors import FitError, InputError
from bfcheck.models.base import BoundModel
from bfcheck.models.source.data import with_placeholders
from bfcheck.models.source.rewrites.editing import without_blocks
from bfcheck.models.stan import StanModel

_BOXES = ((0, 1.5), (0, 0.5), (0, 3), (-3, 0.5), (3, 0.5), (-8, 0.5))
"""The centres and radii of the random points. A density may be zero in most of the space."""
_ATTEMPTS_EACH = 12


class Probe(NamedTuple):
    model: StanModel
    data: Data
    """With an outcome, where that was lacking."""
    points: list[tuple[Data, float]]
    """Values of the parameters, each with its log density."""


def probe(model: StanModel, data: Data, points: int, rng: np.random.Generator) -> Probe:
    """Raises `FitError` if it finds no density."""
    model = model.rewritten(without_blocks(model.source, "generated quantities"))
    complete = _with_outcomes(model, data, rng)
    try:
        model, bound = _bound(model, complete)
    except InputError as error:
        if complete.keys() == data.keys():
            raise
        raise FitError(error.headline) from None
    if not (found := list(islice(_points(model, bound, _ATTEMPTS_EACH * points, rng), points))):
        raise FitError(f"{model.file} gave these data no density at any point that was tried")
    return Probe(model, complete, found)


def _with_outcomes(model: StanModel, data: Data, rng: np.random.Generator) -> Data:
    """The table of a design lacks the outcomes. These lie within most distributions' support."""
    complete, declared = with_placeholders(model.source, data), model.declared("data")
    for name in complete.keys() - data.keys():
        if declared[name] != "int" and np.ndim(complete[name]) and np.all(complete[name] == 1):
            complete[name] = rng.uniform(0.6, 1, np.shape(complete[name]))
    with suppress(InputError):
        model.conform(complete)
        return complete
    return with_placeholders(model.source, data)


def _bound(model: StanModel, data: Data) -> tuple[StanModel, BoundModel]:
    """Takes the engine that compiles nothing, if that can run the program."""
    with suppress(InputError):
        embedded = StanModel(model.source)
        return embedded, embedded.bind(data, 1)
    return model, model.bind(data, 1)


def _points(
    model: StanModel, bound: BoundModel, attempts: int, rng: np.random.Generator
) -> Iterator[tuple[Data, float]]:
    """Yields values of the parameters at which there is a density, with that density."""
    for attempt in range(attempts):
        centre, radius = _BOXES[attempt % len(_BOXES)]
        point = centre + rng.uniform(-radius, radius, (1, len(bound.coordinates())))
        if np.isfinite(bound.log_density(point)[0]):
            variables = bound.variables(point)
            values = {name: variables[name][0] for name in model.parameters if name in variables}
            if np.isfinite(density := bound.log_density_at(values, jacobian=True)):
                yield values, density
