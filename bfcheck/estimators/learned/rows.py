"""Count and select the observations of a data set, for partial Bayes factors and model fit."""

from collections.abc import Sequence

import numpy as np

from bfcheck.base.arrays import Data, Floats, Ints
from bfcheck.base.errors import InputError
from bfcheck.estimators.learned.layout import ArrayTable, DataSet, Layout, as_columns, numbers


def row_count(layout: Layout, data: DataSet) -> int:
    """Return the number of rows in the data set's largest table."""
    return len(numbers(data, _main_table(layout).outcomes[0].name))


def take_rows(layout: Layout, data: DataSet, indices: Sequence[int] | Ints) -> Data:
    """Return the data with only these rows, and with row counts such as `N` changed to match.

    `data` may hold fixed variables, simulated ones or both. Those outside the largest table are
    kept whole.
    """
    chosen = np.asarray(indices, dtype=int)
    subset = dict(data)
    for variable in _main_table(layout).variables:
        if variable.name in data:
            subset[variable.name] = np.asarray(data[variable.name])[chosen]
    return subset | {name: len(chosen) for name in layout.row_count_names if name in data}


def observation_matrix(layout: Layout, data: DataSet) -> Floats:
    """Return the largest table as a matrix: its outcomes, then its covariates and group indices."""
    names = [variable.name for variable in _main_table(layout).variables]
    return np.concatenate([as_columns(name, [numbers(data, name)])[0] for name in names]).T


def _main_table(layout: Layout) -> ArrayTable:
    if not layout.tables:
        why = "The simulated data are single numbers, so they have no rows."
        fix = "Partial Bayes factors and goodness of fit need an array of observations."
        raise InputError(why, fix=fix)
    return layout.tables[0]
