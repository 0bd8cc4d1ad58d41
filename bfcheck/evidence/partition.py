"""Divides the parameter space into cells, within each of which a chain mixes.

The evidence is the sum of the cells' evidences, however modes overlap and however often chains
visit each. A normal distribution is fitted to each short piece of a chain, a point belongs to the
nearest, and those between which chains often pass are joined.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bfcheck.base.arrays import Floats, Ints
from bfcheck.base.errors import FitError
from bfcheck.evidence.proposal import MixtureProposal, Proposal, fit_to_piece

_CROSSING_RATE = 0.1
"""Two cells are joined if chains cross between them this often for each draw in the smaller."""
_ASSOCIATION = 0.3
"""Unless other chains do not: one with short steps may pass where one with long steps cannot."""
_SHORTEST_PIECE = 100
_MOST_PIECES = 100
"""Beyond one for each chain."""
_DEGREES = 5
_VALUES_AT_ONCE = 100_000


@dataclass(frozen=True)
class Partition:
    kernels: list[Proposal]
    cell_of_kernel: Ints

    @property
    def size(self) -> int:
        return int(self.cell_of_kernel.max()) + 1

    def cells(self, points: Floats) -> Ints:
        """Returns the cell of each point. The last axis of `points` runs over the coordinates."""
        if self.size == 1:
            return np.zeros(points.shape[:-1], int)
        flat, (inverses, offsets, constants) = points.reshape(-1, points.shape[-1]), self._stacked
        nearest, step = [np.zeros(0, int)], max(64, _VALUES_AT_ONCE // offsets.size)
        for start in range(0, len(flat), step):
            standard = flat[start : start + step] @ inverses - offsets
            standard = standard.reshape(-1, constants.size, flat.shape[1])
            squares = np.einsum("ijk,ijk->ij", standard, standard)
            # Student's t, so that a narrow mode keeps its own tails.
            scores = constants - (_DEGREES + flat.shape[1]) / 2 * np.log1p(squares / _DEGREES)
            nearest.append(scores.argmax(axis=1))
        return self.cell_of_kernel[np.concatenate(nearest)].reshape(points.shape[:-1])

    @cached_property
    def _stacked(self) -> tuple[Floats, Floats, Floats]:
        """What standardises a point for all kernels in one product, and their constants."""
        return (
            np.hstack([each.inverse_scale for each in self.kernels]),
            np.concatenate([each.mean @ each.inverse_scale for each in self.kernels]),
            np.array([each.log_constant for each in self.kernels]),
        )

    def proposal(self, cell: int) -> MixtureProposal:
        """Returns a density that covers the cell."""
        own = np.flatnonzero(self.cell_of_kernel == cell)
        return MixtureProposal.covering([self.kernels[at] for at in own])

    def regrouped(self, groups: Ints) -> "Partition":
        """Returns the partition with cell i in cell `groups[i]`, or given up where that is −1."""
        cells = groups[self.cell_of_kernel]
        kernels = [each for each, cell in zip(self.kernels, cells, strict=True) if cell >= 0]
        return replace(self, kernels=kernels, cell_of_kernel=cells[cells >= 0])


def divide(chains: Sequence[Floats]) -> Partition:
    """Returns the partition that these chains suggest. Each is given as [draw, coordinate]."""
    length = max(_SHORTEST_PIECE, 4 * chains[0].shape[1], sum(map(len, chains)) // _MOST_PIECES)
    kernels, held_out = [], [list[Floats]() for _ in chains]
    for chain, own in zip(chains, held_out, strict=True):
        for piece in np.array_split(chain, max(1, len(chain) // length)):
            with suppress(FitError):
                kernels.append(fit_to_piece(piece[: len(piece) // 2]))
                own.append(piece[len(piece) // 2 :])
    if not kernels:
        raise FitError("bridge sampling failed: the chains did not move, or ran off to infinity")
    finest = Partition(kernels, np.arange(len(kernels)))
    by_chain = [np.concatenate(each) for each in held_out if each]
    groups = join(paths(finest, by_chain), finest.size, _CROSSING_RATE, _ASSOCIATION)
    return finest.regrouped(groups)


def paths(partition: Partition, chains: Sequence[Floats]) -> list[Ints]:
    """Returns the cell of each draw of each chain."""
    ends = np.cumsum([len(each) for each in chains])
    return np.split(partition.cells(np.concatenate(chains)), ends[:-1])


def join(
    paths: Sequence[Ints], size: int, crossing_rate: float, association: float = np.inf
) -> Ints:
    """Groups the cells between which chains often pass. A cell without draws gets the group −1.

    `paths` holds each chain's cells in order. Two cells stay apart if the chain that a draw is
    from explains more than the share `association` of which of them it lies in.
    """
    visits = np.array([np.bincount(path, minlength=size) for path in paths]).T
    crossings = np.zeros((size, size))
    for path in paths:
        np.add.at(crossings, (path[:-1], path[1:]), 1)
    crossings += crossings.T
    groups = np.where(visits.any(axis=1), np.arange(size), -1)
    is_open = ~np.eye(size, dtype=bool)
    while True:
        totals = visits.sum(axis=1).clip(1)
        rates = np.where(is_open, crossings, 0) / np.minimum.outer(totals, totals)
        kept, joined = np.unravel_index(rates.argmax(), rates.shape)
        if rates[kept, joined] < crossing_rate:
            break
        if _explained(visits[kept], visits[joined]) > association:
            is_open[kept, joined] = is_open[joined, kept] = False
            continue
        visits[kept] += visits[joined]
        crossings[kept] += crossings[joined]
        crossings[:, kept] += crossings[:, joined]
        crossings[joined] = crossings[:, joined] = 0
        is_open[kept] = is_open[:, kept] = np.arange(size) != kept
        groups[groups == joined] = kept
    return np.where(groups < 0, -1, np.searchsorted(np.unique(groups[groups >= 0]), groups))


def _explained(first: Ints, second: Ints) -> float:
    """Returns the square of Cramér's V for two cells' counts of draws by chain."""
    both = (first + second).clip(1)
    return float(
        (first**2 / both).sum() / first.sum() + (second**2 / both).sum() / second.sum() - 1
    )
