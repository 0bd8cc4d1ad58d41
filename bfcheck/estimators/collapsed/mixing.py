"""How the standard values act on the predictors, compared with how they do at a centre.

Where the SDs are twice those at the centre, z acts as 2 z does there. With correlations it acts as
R z, for a matrix R with a small block for each level.
"""

from functools import lru_cache

import numpy as np
from scipy import sparse

from bfcheck.base.arrays import Floats, Ints
from bfcheck.evidence.collapsed.arrow import cheapest_shape
from bfcheck.models.effects.structure import Effects


class Design:
    """What does not depend on the centre. A part is one product times one standard value."""

    def __init__(self, effects: Effects) -> None:
        entries, size, self._count = effects.predictors, effects.size, len(effects.products)
        keys, parts = np.unique(
            entries.columns * self._count + entries.products, return_inverse=True
        )
        self._owners, self._products = np.divmod(keys, self._count)
        self._size, self._counts = size, np.bincount(self._owners, minlength=size)
        table = sparse.csr_array((entries.numbers, (entries.rows, parts)))
        self._gram = sparse.csr_array(table.T @ table)
        self.lone_products = self._products[self._counts[self._owners] == 1]
        ties = self._ties(effects)
        self._mixed = np.flatnonzero(self._counts > 1)
        self._partners = _padded(ties[self._mixed])
        owned = sparse.csr_array(
            (np.ones(keys.size), (self._owners, np.arange(keys.size))), (size, keys.size)
        )
        self._parts = _padded(owned[self._mixed])
        self.shape = cheapest_shape(
            effects.meetings, ties, effects.variable_numbers, ~effects.is_normal
        )

    def _ties(self, effects: Effects) -> sparse.csr_array:
        """A value with several parts is tied to those that share a hyperparameter and its rows."""
        entries, size = effects.predictors, self._size
        rows = sparse.csr_array(
            (np.ones(entries.rows.size), (entries.columns, entries.rows)),
            (size, entries.rows.max() + 1),
        )
        rows.data[:] = 1
        overlap = sparse.coo_array(rows @ rows.T)
        names = [effects.hyperparameters_in(at) for at in range(self._count)]
        uses = np.array([[name in each for name in set().union(*names)] for each in names])
        reads = np.zeros((size, uses.shape[1]), bool)
        np.logical_or.at(reads, self._owners, uses[self._products])
        one, other = overlap.coords
        is_within = (self._counts[one] > 1) & (overlap.data == np.diff(rows.indptr)[other])
        is_tied = is_within & ((reads[one] & reads[other]).any(axis=1) | (one == other))
        return sparse.csr_array(
            (np.ones(is_tied.sum()), (one[is_tied], other[is_tied])), (size, size)
        )

    def relative_to(self, centre: Floats) -> tuple[Ints, Ints, sparse.csr_array]:
        """Returns R's rows and columns, and the matrix that gives its entries from the products."""
        alone = np.flatnonzero(self._counts[self._owners] == 1)
        own, products = self._owners[alone], self._products[alone]
        parts: list[tuple[Ints, Ints, Ints, Floats]] = [(own, own, products, 1 / centre[products])]
        if self._mixed.size:
            parts.append(self._by_least_squares(centre))
        rows, columns, products, numbers = map(np.concatenate, zip(*parts, strict=True))
        keys, entry = np.unique(rows * self._size + columns, return_inverse=True)
        matrix = sparse.csr_array((numbers, (products, entry)), (self._count, keys.size))
        return *np.divmod(keys, self._size), matrix

    def _by_least_squares(self, centre: Floats) -> tuple[Ints, Ints, Ints, Floats]:
        """Writes the column of each part by the columns that its partners have at the centre."""
        places = self._owners, np.arange(self._owners.size)
        at_centre = sparse.csr_array(
            (centre[self._products], places), (self._size, self._owners.size)
        )
        with_parts = at_centre @ self._gram
        partners, parts = self._partners[:, :, np.newaxis], self._parts[:, np.newaxis]
        among = _picked(with_parts @ at_centre.T, partners, partners.mT)
        lengths = np.sqrt(np.einsum("iaa->ia", among))[:, :, np.newaxis] + 1e-150
        inverse = np.linalg.pinv(among / lengths / lengths.mT, 1e-11, hermitian=True)
        numbers = inverse @ (_picked(with_parts, partners, parts) / lengths) / lengths
        which, partner, part = np.nonzero((partners >= 0) & (parts >= 0))
        products = self._products[self._parts[which, part]]
        return (
            self._partners[which, partner],
            self._mixed[which],
            products,
            numbers[which, partner, part],
        )


design_of = lru_cache(maxsize=16)(Design)


def _padded(matrix: sparse.csr_array) -> Ints:
    """Returns the columns of each row's entries, filled up with −1."""
    counts = np.diff(matrix.indptr)
    found = np.full((counts.size, counts.max(initial=0)), -1)
    found[np.arange(found.shape[1]) < counts[:, np.newaxis]] = matrix.indices
    return found


def _picked(matrix: sparse.csr_array, rows: Ints, columns: Ints) -> Floats:
    rows, columns = np.broadcast_arrays(rows, columns)
    values = np.reshape(matrix[rows.ravel(), columns.ravel()], rows.shape)
    return values * ((rows >= 0) & (columns >= 0))
