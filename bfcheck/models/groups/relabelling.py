"""Measures whether it matters to a program which group gets which code.

It does not if the parameters can be relabelled along with the groups so that the density stays the
same everywhere, for then so does its integral. Whatever cannot be shown that way may matter.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, islice, permutations
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Ints
from bfcheck.base.errors import InputError
from bfcheck.models.groups.probe import CodedColumns, probe
from bfcheck.models.stan import StanModel
from bfcheck.stan.engines.sampling import BoundModel
from bfcheck.stan.language.expressions import unparse

_MOST_MAPS = 500


class _Move(NamedTuple):
    """Relabels one axis of a parameter, or with no axis changes its sign."""

    parameter: str
    axis: int | None


class Relabelling(NamedTuple):
    columns: CodedColumns

    def is_harmless(self, model: StanModel, data: Data) -> bool:
        rng, (codes, first, groups, size) = np.random.default_rng(1), self.columns
        count = int(data.get(size, groups))
        model, data, points = probe(model, data, rng)
        for order in _orders(count, rng):
            moved = {name: order[data[name] - first] + first for name in codes.keys() & data.keys()}
            try:
                other = model.bind(data | moved, 1)
            except InputError:
                return False
            maps = _maps(model, points[0][0], size, count)
            if not any(_keeps_density(other, points, moves, order) for moves in maps):
                return False
        return True


def _orders(count: int, rng: np.random.Generator) -> list[Ints]:
    """A shift and one exchange generate every order. Others guard against ties in the data."""
    if count <= 3:
        return list(map(np.array, permutations(range(count))))[1:]
    shifts = [np.roll(np.arange(count), step) for step in (1, -1)]
    return [*shifts, np.r_[1, 0, 2:count], *(rng.permutation(count) for _ in range(3))]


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
