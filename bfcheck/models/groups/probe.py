"""A program's density at random points and near its mode, to compare with that of other data."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Floats, Ints
from bfcheck.base.errors import FitError, InputError
from bfcheck.models.stan import StanModel
from bfcheck.stan.engines.sampling import BoundModel
from bfcheck.stan.language.data import with_placeholders
from bfcheck.stan.rewrites.editing import without_blocks

_BOXES = ((0, 1.5), (0, 0.5), (0, 3), (-3, 0.5), (3, 0.5), (-8, 0.5))
"""The centres and radii of the random points. A density may be zero in most of the space."""
_ROUNDS = 12
_SCATTERED = 4
_STEPS = (10, 30, 60)
_NEARBY = (0.02, 0.5)
_NO_DENSITY = 1e100


class CodedColumns(NamedTuple):
    codes: Mapping[str, Ints]
    first: int
    groups: int
    """The number of codes, if the data do not give `size`."""
    size: str

    def are_in(self, data: Mapping[str, Any]) -> bool:
        """Whether the data have these very columns, and not those of another source."""
        return any(np.array_equal(data.get(name, ()), x) for name, x in self.codes.items())


class Probed(NamedTuple):
    model: StanModel
    data: Data
    """With an outcome, where that was lacking."""
    points: list[tuple[Data, float]]
    """Values of the parameters, each with its log density."""


def probe(model: StanModel, data: Data, rng: np.random.Generator) -> Probed:
    """Raises `FitError` if it finds no density."""
    model = model.rewritten(without_blocks(model.source, "generated quantities"))
    complete = _with_outcomes(model, data, rng)
    try:
        model, bound = _bound(model, complete)
    except InputError as error:
        if complete.keys() == data.keys():
            raise
        raise FitError(error.headline) from None
    scattered = islice(_with_density(bound, _scattered(bound, rng)), _SCATTERED)
    if not (found := list(scattered)):
        raise FitError(f"{model.file} gave these data no density at any point that was tried")
    found += _with_density(bound, _towards_mode(bound, found[0], rng))
    variables, points = bound.variables(np.array(found)), []
    for at in range(len(found)):
        values = {name: variables[name][at] for name in model.parameters if name in variables}
        if np.isfinite(density := bound.log_density_at(values, jacobian=True)):
            points.append((values, density))
    if not points:
        raise FitError(f"{model.file} gave no density at its parameters' own values")
    return Probed(model, complete, points)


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


def _scattered(bound: BoundModel, rng: np.random.Generator) -> Iterator[Floats]:
    for centre, radius in _BOXES * _ROUNDS:
        yield centre + rng.uniform(-radius, radius, len(bound.coordinates()))


def _towards_mode(bound: BoundModel, start: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """Far from the data, a likelihood with lapses or contaminants is flat, and shows nothing."""
    from scipy.optimize import minimize

    def negated(point: Floats) -> tuple[float, Floats]:
        (value,), (slope,) = bound.with_gradient(point[np.newaxis])
        is_usable = np.isfinite(value) and np.isfinite(slope).all()
        return (-value, -slope) if is_usable else (_NO_DENSITY, np.zeros_like(point))

    if not start.size:
        return
    point = start
    # A hierarchy's mode may lie in a funnel's tip, so the way there counts too.
    for steps in _STEPS:
        point = minimize(negated, point, jac=True, method="L-BFGS-B", options={"maxiter": steps}).x
        yield from (point + rng.uniform(-radius, radius, point.size) for radius in _NEARBY)


def _with_density(bound: BoundModel, points: Iterable[Floats]) -> Iterator[Floats]:
    return (each for each in points if np.isfinite(bound.log_density(each[np.newaxis])[0]))
