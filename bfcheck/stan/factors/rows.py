"""The rows of a data set. They are known by a size, such as `N`, and lie along each axis of it."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from bfcheck.base.arrays import Bools, Data, Ints
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language.syntax import Declaration

Rows = Mapping[str, Ints]
"""Some rows, counted from 0, by the name of their size."""


def row_size(declaration: Declaration) -> str:
    """Returns the size that counts a container's rows, which is its outermost."""
    return declaration.sizes[0]


def row_sizes(declared: Mapping[str, Declaration], names: Collection[str]) -> set[str]:
    """Returns the sizes that count the rows of the named variables. A scalar has none."""
    return {row_size(each) for name, each in declared.items() if name in names and each.dims}


def cuttable_sizes(factorisations: Sequence[Factorisation], outcome: str) -> list[str]:
    """Returns the outcome's sizes by which it can be cut, first those that size no parameter."""
    flows = [each.flow for each in factorisations]
    free, latent = [], []
    for size in flows[0].data[outcome].sizes:
        if size not in flows[0].data or any(size not in x.data[outcome].sizes for x in flows):
            continue
        are_plain = [
            each.is_plain_real and written == size
            for flow in flows
            for each in flow.parameters.values()
            for dim, written in zip(each.dims, each.sizes, strict=True)
            if size in flow.inputs(dim)
        ]
        if not are_plain:
            free.append(size)
        elif all(are_plain):
            latent.append(size)
    return free + latent


def row_axes(declaration: Declaration, sizes: Collection[str]) -> dict[int, str]:
    """Returns the axes of a variable along which it has rows, each with its size."""
    return {axis: size for axis, size in enumerate(declaration.sizes) if size in sizes}


def in_rows(declaration: Declaration, shape: Sequence[int], rows: Rows) -> Bools:
    """Returns whether each element of a variable is in the rows."""
    is_kept = np.ones(shape, bool)
    for axis, size in row_axes(declaration, rows).items():
        is_kept &= np.isin(np.indices(is_kept.shape, sparse=True)[axis], rows[size])
    return is_kept


def taken(declared: Mapping[str, Declaration], data: Data, rows: Rows) -> Data:
    """Returns the variables that have these rows, with those alone, and the new sizes."""
    found: Data = {size: len(kept) for size, kept in rows.items() if size in data}
    for name in declared.keys() & data.keys():
        for axis, size in row_axes(declared[name], rows).items():
            found[name] = np.take((data | found)[name], rows[size], axis)
    return found
