"""The rows of a data set, for partial Bayes factors and goodness of fit."""

from collections.abc import Sequence

import numpy as np

from bfcheck.arrays import Data, Floats, Ints
from bfcheck.errors import InputError
from bfcheck.learned.layout import DataSet, Layout, Table, as_columns, numbers


def row_count(layout: Layout, data: DataSet) -> int:
    return len(numbers(data, _main_table(layout).outcomes[0].name))


def take_rows(layout: Layout, data: DataSet, indices: Sequence[int] | Ints) -> Data:
    """The data with only these rows, and with counts of rows such as N to match.

    The data may be fixed, generated or both; variables off the row axis are kept whole.
    """
    chosen = np.asarray(indices, dtype=int)
    subset = dict(data)
    for variable in _main_table(layout).variables:
        if variable.name in data:
            subset[variable.name] = np.asarray(data[variable.name])[chosen]
    return subset | {name: len(chosen) for name in layout.row_count_names if name in data}


def observation_matrix(layout: Layout, data: DataSet) -> Floats:
    """Rows by columns: the outcomes, then the covariates and group indices."""
    names = [variable.name for variable in _main_table(layout).variables]
    return np.concatenate([as_columns(name, [numbers(data, name)])[0] for name in names]).T


def _main_table(layout: Layout) -> Table:
    if not layout.tables:
        raise InputError(
            "The simulated data are single numbers, so they have no rows.",
            fix="Partial Bayes factors and goodness of fit need an array of observations.",
        )
    return layout.tables[0]
