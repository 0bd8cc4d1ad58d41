"""Relabellings and sign flips of the parameters that leave the density as it is.

They are found by trying them. They only suggest where to start a chain, so no estimate rests on
them.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats, Variables
from bfcheck.records.evidence import Likeness
from bfcheck.stan.engines.sampling import BoundModel

_MOST_LABELS = 8
_MOST_TRIED = 2000
_TOLERANCE = 0.5
"""How far apart, in posterior SDs, the means of two modes may be and still look alike."""


class Move(NamedTuple):
    """Swaps two labels, or negates one, on an axis of each of some parameters."""

    axes: tuple[tuple[str, int], ...]
    labels: tuple[int, ...]
    """Two to swap, one to negate, or none to negate the whole parameters."""

    def applied(self, draws: Variables) -> Variables:
        moved = draws | {name: draws[name].copy() for name, _ in self.axes}
        for name, axis in self.axes:
            view = np.moveaxis(moved[name], axis, 0)
            if len(self.labels) == 2:
                view[list(self.labels)] = view[list(reversed(self.labels))]
            else:
                view[self.labels] *= -1
        return moved


def images(bound: BoundModel, draws: Variables, moves: Sequence[Move]) -> Floats:
    """Returns the points of the moved draws as [move, draw, coordinate], or NaN for none."""
    moved = [move.applied(draws) for move in moves]
    points = bound.unconstrain(
        {name: np.concatenate([each[name] for each in moved]) for name in draws}
    )
    return points.reshape(len(moves), -1, points.shape[1])


def possible_moves(draw: Variables) -> list[Move]:
    return list(islice(_candidates({name: each.shape for name, each in draw.items()}), _MOST_TRIED))


def symmetries(bound: BoundModel, draw: Variables) -> list[Move]:
    """Returns the moves that change this one draw of the parameters, but not its density."""
    if not (moves := possible_moves(draw)):
        return []
    points = np.concatenate([bound.unconstrain(draw), images(bound, draw, moves)[:, 0]])
    values = bound.log_density(points)
    is_same = np.isclose(values[1:], values[0], rtol=1e-10, atol=1e-6) & np.isfinite(values[1:])
    return [move for move, same in zip(moves, is_same, strict=True) if same]


def _candidates(shapes: Mapping[str, tuple[int, ...]]) -> Iterator[Move]:
    """The first axis of each shape runs over draws."""
    for axes in _subsets([(name, 0) for name in shapes]):
        yield Move(axes, ())
    for size in range(2, _MOST_LABELS + 1):
        sized = [
            (name, axis)
            for name, shape in shapes.items()
            for axis in range(1, len(shape))
            if shape[axis] == size
        ]
        for axes in _subsets(sized):
            for count in (2, 1):
                yield from (Move(axes, labels) for labels in combinations(range(size), count))


def _subsets(axes: list[tuple[str, int]]) -> list[tuple[tuple[str, int], ...]]:
    """All axes, all but one, and each one or two. A size may match that of the labels by chance."""
    counts = dict.fromkeys(count for count in (len(axes), 1, 2, len(axes) - 1) if count > 0)
    return [subset for count in counts for subset in combinations(axes, count)]


def likeness(modes: Sequence[Variables]) -> Likeness | None:
    """Says how all modes resemble the first, given draws of the parameters from each."""
    summaries = [_summary(each) for each in modes]
    (means, spreads), others = summaries[0], [each for each, _ in summaries[1:]]

    def match(own: Floats, other: Floats, *, in_any_order: bool) -> bool:
        order = np.argsort(own) if in_any_order else slice(None)
        gaps = np.abs(own[order] - (np.sort(other) if in_any_order else other))
        return bool((gaps <= _TOLERANCE * spreads[order]).all())

    if all(match(means, each, in_any_order=True) for each in others):
        return "relabellings"
    if all(match(np.abs(means), np.abs(each), in_any_order=False) for each in others):
        return "sign flips"
    if all(match(np.abs(means), np.abs(each), in_any_order=True) for each in others):
        return "relabellings and sign flips"
    return None


def _summary(draws: Variables) -> tuple[Floats, Floats]:
    """Returns each element's mean and SD. A lone weight w stands for both w and 1 − w."""
    columns = [each.reshape(len(each), -1) for each in draws.values()]
    columns += [
        1 - each for each in columns if each.shape[1] == 1 and ((each > 0) & (each < 1)).all()
    ]
    table = np.hstack(columns)
    return table.mean(axis=0), table.std(axis=0)
