"""Divides the parameter space into cells, within each of which a chain mixes.

The evidence is the sum of the cells' evidences, however modes overlap and however often chains
visit each. A normal distribution is fitted to each short piece of a chain, a point belongs to the
nearest, and those between which chains often pass are joined.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from bfcheck.arrays import Floats, Ints
from bfcheck.errors import FitError
from bfcheck.evidence.proposal import Proposal, fit_proposal

CELL_CROSSINGS = 0.1
"""Two cells are joined if chains cross between them this often for each draw in the smaller."""
_SHORTEST_PIECE = 100
_MOST_PIECES = 100
"""Beyond one for each chain."""
_DEGREES = 5


@dataclass(frozen=True)
class Partition:
    kernels: list[Proposal]
    cell_of_kernel: Ints

    @property
    def size(self) -> int:
        return int(self.cell_of_kernel.max()) + 1

    def cells(self, points: Floats) -> Ints:
        """Returns the cell of each point. The last axis of `points` runs over the coordinates."""
        flat = points.reshape(-1, points.shape[-1])
        best, cells = np.full(len(flat), -np.inf), np.zeros(len(flat), int)
        for kernel, cell in zip(self.kernels, self.cell_of_kernel, strict=True):
            squares = 2 * (kernel.log_constant - kernel.log_density(flat))
            # Student's t, so that a narrow mode keeps its own tails.
            score = kernel.log_constant - (_DEGREES + flat.shape[1]) / 2 * np.log1p(
                squares / _DEGREES
            )
            cells[score > best] = cell
            best = np.fmax(best, score)
        return cells.reshape(points.shape[:-1])

    def regrouped(self, groups: Ints) -> "Partition":
        """Returns the partition with cell i in cell `groups[i]`, or given up where that is −1."""
        cells = groups[self.cell_of_kernel]
        kernels = [each for each, cell in zip(self.kernels, cells, strict=True) if cell >= 0]
        return replace(self, kernels=kernels, cell_of_kernel=cells[cells >= 0])


def divide(chains: Sequence[Floats]) -> Partition:
    """Returns the partition that these chains suggest. Each is given as [draw, coordinate]."""
    length = max(_SHORTEST_PIECE, 4 * chains[0].shape[1], sum(map(len, chains)) // _MOST_PIECES)
    kernels, held_out = [], []
    for chain in chains:
        for piece in np.array_split(chain, max(1, len(chain) // length)):
            with suppress(FitError):
                kernels.append(fit_proposal(piece[np.newaxis, : len(piece) // 2]))
                held_out.append(piece[len(piece) // 2 :])
    if not kernels:
        raise FitError("bridge sampling failed: the chains did not move, or ran off to infinity")
    finest = Partition(kernels, np.arange(len(kernels)))
    return finest.regrouped(join(paths(finest, held_out), finest.size, CELL_CROSSINGS))


def paths(partition: Partition, chains: Sequence[Floats]) -> list[Ints]:
    """Returns the cell of each draw of each chain."""
    ends = np.cumsum([len(each) for each in chains])
    return np.split(partition.cells(np.concatenate(chains)), ends[:-1])


def join(paths: Sequence[Ints], size: int, crossing_rate: float) -> Ints:
    """Groups the cells between which chains often pass. A cell without draws gets the group −1."""
    visits = np.bincount(np.concatenate(paths), minlength=size).astype(float)
    crossings = np.zeros((size, size))
    for path in paths:
        np.add.at(crossings, (path[:-1], path[1:]), 1)
    crossings += crossings.T
    groups = np.where(visits > 0, np.arange(size), -1)
    while True:
        np.fill_diagonal(crossings, 0)
        rates = crossings / np.minimum.outer(visits, visits).clip(1)
        kept, joined = np.unravel_index(rates.argmax(), rates.shape)
        if rates[kept, joined] < crossing_rate:
            break
        visits[kept] += visits[joined]
        crossings[kept] += crossings[joined]
        crossings[:, kept] += crossings[:, joined]
        crossings[joined] = crossings[:, joined] = 0
        groups[groups == joined] = kept
    return np.where(groups < 0, -1, np.searchsorted(np.unique(groups[groups >= 0]), groups))
