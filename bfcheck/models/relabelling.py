"""Measures whether it matters to a program which group gets which code.

It does not if the parameters can be relabelled along with the groups so that the density stays the
same everywhere, for then so does its integral. Whatever cannot be shown that way may matter.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, combinations, islice, permutations
from typing import Any, NamedTuple

import numpy as np

from bfcheck.arrays import Data, Ints
from bfcheck.errors import FitError, InputError
from bfcheck.models.base import BoundModel
from bfcheck.models.source.data import with_placeholders
from bfcheck.models.source.language.expressions import unparse
from bfcheck.models.source.rewrites.editing import without_blocks
from bfcheck.models.stan import StanModel

_POINTS = 6
_RADII = (1.5, 0.5, 3.0)
"""Of the random points. A density may be zero in most of the space."""
_ATTEMPTS = 60
_MOST_MAPS = 500


class Relabelling(NamedTuple):
    """Columns that share a coding."""

    codes: Mapping[str, Ints]
    first: int
    groups: int
    """The number of codes, if the data do not give `size`."""
    size: str

    def is_in(self, data: Mapping[str, Any]) -> bool:
        """Whether the data have these very columns, and not those of another source."""
        return any(np.array_equal(data.get(name, ()), x) for name, x in self.codes.items())


class _Move(NamedTuple):
    """Relabels one axis of a parameter, or with no axis changes its sign."""

    parameter: str
    axis: int | None


def is_exchangeable(model: StanModel, data: Data, relabelling: Relabelling) -> bool:
    """Raises `FitError` if there is no density to compare."""
    model = model.rewritten(without_blocks(model.source, "generated quantities"))
    rng, count = np.random.default_rng(1), int(data.get(relabelling.size, relabelling.groups))
    complete = _with_outcomes(model, data, rng)
    try:
        model, bound = _bound(model, complete)
    except InputError as error:
        if complete.keys() == data.keys():
            raise
        raise FitError(error.headline) from None
    points = list(islice(_points(model, bound, rng), _POINTS))
    if not points:
        raise FitError(f"{model.file} gave these data no density at any point that was tried")
    for order in _orders(count, rng):
        moved = {
            name: order[complete[name] - relabelling.first] + relabelling.first
            for name in relabelling.codes.keys() & complete.keys()
        }
        try:
            other = model.bind(complete | moved, 1)
        except InputError:
            return False
        maps = _maps(model, points[0][0], relabelling.size, count)
        if not any(_keeps_density(other, points, moves, order) for moves in maps):
            return False
    return True


def _orders(count: int, rng: np.random.Generator) -> list[Ints]:
    """A shift and one exchange generate every order. Others guard against ties in the data."""
    if count <= 3:
        return list(map(np.array, permutations(range(count))))[1:]
    shifts = [np.roll(np.arange(count), step) for step in (1, -1)]
    return [*shifts, np.r_[1, 0, 2:count], *(rng.permutation(count) for _ in range(3))]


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
    model: StanModel, bound: BoundModel, rng: np.random.Generator
) -> Iterator[tuple[Data, float]]:
    """Yields values of the parameters at which there is a density, with that density."""
    for attempt in range(_ATTEMPTS):
        radius = _RADII[attempt % len(_RADII)]
        point = rng.uniform(-radius, radius, (1, len(bound.coordinates())))
        if np.isfinite(bound.log_density(point)[0]):
            variables = bound.variables(point)
            values = {name: variables[name][0] for name in model.parameters if name in variables}
            if np.isfinite(density := bound.log_density_at(values, jacobian=True)):
                yield values, density


def _maps(model: StanModel, values: Data, size: str, count: int) -> Iterator[Sequence[_Move]]:
    """Yields the ways to relabel the parameters, the likeliest first."""
    declared = model.source.syntax.declared("parameters")
    axes = [
        _Move(name, axis)
        for name, value in values.items()
        for axis, length in enumerate(np.shape(value))
        if length == count
    ]
    named = [x for x in axes if unparse(declared[x.parameter].dims[x.axis or 0]) == size]
    moves = list(axes)
    if count == 2:
        # With a symmetric prior, a difference between two groups may have either sign.
        moves += [_Move(name, None) for name in values if declared[name].is_plain_real]
    subsets = chain.from_iterable(combinations(moves, each) for each in range(len(moves) + 1))
    return chain([named], islice(subsets, _MOST_MAPS))


def _keeps_density(
    other: BoundModel, points: Sequence[tuple[Data, float]], moves: Sequence[_Move], order: Ints
) -> bool:
    """With the Jacobian, the densities also differ if a move does not keep the bounds."""
    for values, density in points:
        moved = dict(values)
        for name, axis in moves:
            value = moved[name]
            moved[name] = -value if axis is None else np.take(value, np.argsort(order), axis)
        found = other.log_density_at(moved, jacobian=True)
        if not np.isclose(found, density, rtol=1e-12, atol=1e-7):
            return False
    return True
