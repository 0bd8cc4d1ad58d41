"""Symmetric matrices in the shape of an arrow: small blocks on the diagonal, and a dense border.

The blocks are the levels of a mixed model's largest factor. Work on them is linear in their number.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dtrsv
from scipy.sparse.csgraph import connected_components

from bfcheck.base.arrays import Bools, Floats, Ints

_RIDGE = 1e-9
_CACHED = 60_000
"""How many numbers stay in the processor's cache."""
_SMALL_STEPS = 30
"""How much slower arithmetic is in small blocks than in one large matrix."""


@dataclass(frozen=True)
class Shape:
    blocks: Ints
    """The coordinates as [block, place]. Short blocks are filled up with `size`, which is none."""
    border: Ints
    size: int

    @property
    def cost(self) -> float:
        """About the number of operations that it takes to factorise such a matrix."""
        (count, width), border = self.blocks.shape, self.border.size
        return count * width * (_SMALL_STEPS * width * (width + border / 4) + border**2) + border**3

    def split(self, vectors: Floats) -> tuple[Floats, Floats]:
        """Returns the parts of each row, as [row, block, place] and as [row, place]."""
        return np.pad(vectors, ((0, 0), (0, 1)))[:, self.blocks], vectors[:, self.border]

    def joined(self, in_blocks: Floats, in_border: Floats) -> Floats:
        vectors = np.empty((len(in_border), self.size + 1))
        vectors[:, self.blocks], vectors[:, self.border] = in_blocks, in_border
        return vectors[:, :-1]

    def probes(self) -> Floats:
        """Returns rows of 0 and 1 whose products with such a matrix show all its entries."""
        width, border = self.blocks.shape[1], self.border.size
        rows = np.zeros((width + border, self.size + 1))
        rows[np.arange(width), self.blocks] = rows[width + np.arange(border), self.border] = 1
        return rows[:, :-1]


def cheapest_shape(
    meetings: sparse.csr_array, ties: sparse.csr_array, groups: Ints, comes_last: Bools
) -> Shape:
    """Moves whole groups to the border, those that meet most first. It never separates a tie."""
    return min(_shapes(meetings + ties, ties, groups, comes_last), key=lambda each: each.cost)


def _shapes(
    meetings: sparse.csr_array, ties: sparse.csr_array, groups: Ints, comes_last: Bools
) -> Iterator[Shape]:
    degrees = np.bincount(groups, np.diff(meetings.indptr)) / np.bincount(groups)
    is_border, tied = comes_last.copy(), connected_components(ties, directed=False)[1]
    for group in [-1, *np.argsort(-degrees, kind="stable")]:
        is_border = np.isin(tied, tied[is_border | (groups == group)])
        inner, border = np.flatnonzero(~is_border), np.flatnonzero(is_border)
        count, block = connected_components(meetings[inner][:, inner], directed=False)
        sizes, order = np.bincount(block), np.argsort(block, kind="stable")
        if count * (width := sizes.max(initial=1)) <= 8 * groups.size:
            blocks = np.full((count, width), groups.size)
            blocks[np.arange(width) < sizes[:, np.newaxis]] = inner[order]
            yield Shape(blocks, border[np.argsort(comes_last[border], kind="stable")], groups.size)


class Arrow(NamedTuple):
    shape: Shape
    blocks: Floats
    """As [block, place, place]."""
    cross: Floats
    """As [block, place, place in the border]."""
    border: Floats

    @staticmethod
    def measured(shape: Shape, products: Floats, steps: Floats) -> "Arrow":
        """`products` are with `shape.probes() * steps`. The result has no negative eigenvalue."""
        width = shape.blocks.shape[1]
        in_blocks, in_border = shape.split(products * steps)
        blocks = _positive(in_blocks[:width].transpose(1, 0, 2))
        cross = in_blocks[width:].transpose(1, 2, 0)
        explained = np.tensordot(cross, np.linalg.solve(blocks, cross), ([0, 1], [0, 1]))
        border = explained + _positive(in_border[width:] - explained)
        (inner,), (outer,) = (x + (x == 0) for x in shape.split(steps[np.newaxis]))
        return Arrow(
            shape,
            blocks / inner[:, :, np.newaxis] / inner[:, np.newaxis],
            np.ascontiguousarray(cross / inner[:, :, np.newaxis] / outer),
            border / np.outer(outer, outer),
        )

    def times(self, vectors: Floats) -> Floats:
        inner, outer = self.shape.split(vectors)
        in_blocks = np.einsum("jab,njb->nja", self.blocks, inner) + np.inner(outer, self.cross)
        return self.shape.joined(in_blocks, np.tensordot(inner, self.cross) + outer @ self.border)

    def diagonal(self) -> Floats:
        in_blocks = np.diagonal(self.blocks, axis1=1, axis2=2)
        return self.shape.joined(in_blocks[np.newaxis], self.border.diagonal()[np.newaxis])[0]


def _positive(matrices: Floats) -> Floats:
    """Turns negative eigenvalues round, and lifts those of 0 a little."""
    values, axes = np.linalg.eigh((matrices + matrices.mT) / 2)
    values = np.abs(values)
    least = _RIDGE * values.max(axis=-1, keepdims=True, initial=0) + 1e-30
    return (axes * np.maximum(values, least)[..., np.newaxis, :]) @ axes.mT


class Mixing(NamedTuple):
    """A sparse matrix for each draw, which mixes coordinates within a block or the border."""

    rows: Ints
    """In rising order."""
    columns: Ints
    values: Floats
    """As [draw, entry]."""

    def stacked(self, size: int) -> sparse.csr_array:
        """Returns all of them, down the diagonal of one matrix."""
        count, entries = self.values.shape
        draws = np.arange(count)[:, np.newaxis]
        starts = np.searchsorted(self.rows, np.arange(size)) + entries * draws
        parts = self.values.ravel(), (self.columns + size * draws).ravel()
        return sparse.csr_array((*parts, np.append(starts, count * entries)), (count * size,) * 2)

    def transposed(self) -> "Mixing":
        order = np.argsort(self.columns, kind="stable")
        return Mixing(self.columns[order], self.rows[order], self.values[:, order])

    def among(self, coordinates: Ints, size: int) -> "Mixing":
        """Returns the part for these coordinates, numbered by their places among them."""
        place = np.full(size + 1, -1)
        place[coordinates] = np.arange(coordinates.size)
        kept = np.flatnonzero(place[self.rows] >= 0)
        kept = kept[np.argsort(place[self.rows[kept]], kind="stable")]
        return Mixing(place[self.rows[kept]], place[self.columns[kept]], self.values[:, kept])


class Roots:
    """For each draw's mixing R, the Cholesky factor L of diag(`prior`) + R' A R.

    The methods take and return one vector for each draw, as rows.
    """

    def __init__(self, arrow: Arrow, mixing: Mixing, prior: Floats) -> None:
        self._shape, self._cross = shape, cross = arrow.shape, arrow.cross
        count, (blocks, width, border) = len(mixing.values), cross.shape
        (in_blocks,), (in_border,) = shape.split(prior[np.newaxis] - 1)
        rows, columns, values = mixing.among(shape.blocks.ravel(), shape.size)
        turned = np.zeros((count, blocks, width, width))
        turned[:, rows // width, columns % width, rows % width] = values
        self._inner = _cholesky(turned @ arrow.blocks @ turned.mT, 1 + in_blocks)
        self._inverse = _inverted(self._inner)
        self._reach = self._inverse @ turned
        outer = mixing.among(shape.border, shape.size)
        self._outer_mixing = outer.stacked(border)
        self._outer: Floats = np.empty((count, border, border))
        whole = (1 + _RIDGE * np.eye(border)) * arrow.border
        step = max(1, _CACHED // max(1, cross.size, whole.size))
        turning = outer.transposed()
        mix = turning._replace(values=turning.values[:step]).stacked(border)
        for at in range(0, count, step):
            own = slice(min(at, max(0, count - step)), at + step)
            part = self._reach[own] @ cross
            part = part.reshape(len(part), blocks * width, border)
            left: Floats = whole - part.mT @ part
            mix.data = turning.values[own].ravel()
            for _ in range(2):
                left = (mix @ left.reshape(len(part) * border, border)).reshape(left.shape).mT
            self._outer[own] = _cholesky(left, 1 + in_border)

    def repeated(self, count: int) -> "Roots":
        """Returns the factor of a single draw as that of several."""
        many = copy(self)
        many._outer_mixing = sparse.kron(sparse.eye_array(count), self._outer_mixing, "csr")
        for name in ("_inner", "_inverse", "_reach", "_outer"):
            one = getattr(self, name)
            setattr(many, name, np.broadcast_to(one, (count, *one.shape[1:])))
        return many

    @cached_property
    def diagonal(self) -> Floats:
        return self._shape.joined(
            *(np.einsum("...aa->...a", x) for x in (self._inner, self._outer))
        )

    def solve(self, vectors: Floats) -> Floats:
        """Returns L⁻¹ v."""
        inner, outer = self._shape.split(vectors)
        inner = np.einsum("njab,njb->nja", self._inverse, inner)
        reached = np.tensordot(np.einsum("njab,nja->njb", self._reach, inner), self._cross)
        outer = outer - (self._outer_mixing.T @ reached.ravel()).reshape(outer.shape)
        return self._shape.joined(inner, _substituted(self._outer, outer))

    def solve_transposed(self, vectors: Floats) -> Floats:
        """Returns L'⁻¹ v. The border's last coordinates depend on none before them."""
        inner, outer = self._shape.split(vectors)
        outer = _substituted(self._outer, outer, transposes=True)
        inner = np.einsum("njab,nja->njb", self._inverse, inner - self._from_border(outer))
        return self._shape.joined(inner, outer)

    def times_transposed(self, vectors: Floats) -> Floats:
        inner, outer = self._shape.split(vectors)
        inner = np.einsum("njab,nja->njb", self._inner, inner) + self._from_border(outer)
        return self._shape.joined(inner, np.einsum("nab,na->nb", self._outer, outer))

    def _from_border(self, outer: Floats) -> Floats:
        mixed = (self._outer_mixing @ outer.ravel()).reshape(outer.shape)
        return np.einsum("njab,njb->nja", self._reach, np.inner(mixed, self._cross))


def _cholesky(matrices: Floats, added: Floats) -> Floats:
    """The ridge outweighs rounding, which could leave a very large matrix indefinite."""
    diagonal = np.einsum("...aa->...a", matrices)
    diagonal += added + _RIDGE * diagonal
    return np.linalg.cholesky(matrices)


def _inverted(lower: Floats) -> Floats:
    inverse = np.zeros(lower.shape)
    for at in range(lower.shape[-1]):
        inverse[..., at, at] = 1 / lower[..., at, at]
        row = np.einsum("...b,...bc->...c", lower[..., at, :at], inverse[..., :at, :at])
        inverse[..., at, :at] = -row * inverse[..., at, at, np.newaxis]
    return inverse


def _substituted(lower: Floats, vectors: Floats, *, transposes: bool = False) -> Floats:
    if not vectors.size:
        return vectors
    pairs = zip(lower.mT, vectors, strict=True)  # BLAS reads a matrix by columns.
    return np.array([dtrsv(upper, each, trans=not transposes) for upper, each in pairs])
