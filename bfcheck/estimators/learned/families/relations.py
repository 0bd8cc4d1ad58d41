"""Features of how several outcome columns relate to each other."""

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.estimators.learned.families import Families
from bfcheck.estimators.learned.families.marginals import (
    binned,
    moments,
    quantiles,
    short_summary,
    standardise,
)

MOST_PAIRED_COLUMNS = 8
_MOST_COSKEWED_COLUMNS = 4
_MOST_SPECTRUM_COLUMNS = 32
_MOST_BINS = 16


def correlations(left: Floats, right: Floats) -> Floats:
    """Return the correlation of each `left` column with each `right` one, given their z-scores."""
    return left @ right.swapaxes(-1, -2) / left.shape[-1]


def fisher_z(correlation: Floats) -> Floats:
    """Apply Fisher's z transform, since near ±1 a small change is strong evidence."""
    return np.arctanh(correlation * (1 - 1e-6))


def across_columns(values: Floats) -> Families:
    """Summarise the rows' means and SDs, and the eigenvalues of the columns' correlation matrix."""
    by_row = np.stack([values.mean(axis=1), values.std(axis=1)], axis=1)
    yield "row means and SDs", short_summary(by_row)
    narrowed = binned(values.swapaxes(1, 2), _MOST_SPECTRUM_COLUMNS).swapaxes(1, 2)
    scores = standardise(narrowed).scores
    spectrum = np.log(np.linalg.eigvalsh(correlations(scores, scores)) + 1e-3)
    yield "eigenvalues", [spectrum[:, -3:], spectrum.mean(axis=-1)]


def column_pairs(values: Floats) -> Families:
    """Describe each pair of columns by its correlation and, for few columns, higher moments."""
    width = values.shape[1]
    first, second = np.triu_indices(width, k=1)
    scores = standardise(values).scores
    yield "correlations", [fisher_z(correlations(scores, scores)[:, first, second])]
    if width <= _MOST_COSKEWED_COLUMNS:
        squares = scores**2
        coskewness = correlations(squares, scores)[:, ~np.eye(width, dtype=bool)]
        cokurtosis = np.log1p(correlations(squares, squares)[:, first, second])
        yield "higher cross-moments", [coskewness, cokurtosis]


def mean_contrasts(means: Floats, sds: Floats) -> list[Floats]:
    """Return the standardised differences between the means of neighbouring columns.

    Under a vague prior on their common level, a network cannot find them from the means alone.
    """
    differences = np.diff(means, axis=-1) / np.hypot(sds[:, 1:], sds[:, :-1])
    return [np.arcsinh(differences)]


def density_at_landmarks(values: Floats, landmarks: Floats) -> list[Floats]:
    """Estimate the rows' joint density at each landmark, a typical row, with a Gaussian kernel."""
    rows = np.arcsinh(values)
    squared_distances = (
        (rows**2).sum(axis=1, keepdims=True)
        - 2 * landmarks @ rows
        + (landmarks**2).sum(axis=1, keepdims=True)
    )
    return [np.sqrt(np.exp(-2 * squared_distances / rows.shape[1]).mean(axis=-1))]


def many_columns(values: Floats, floor: Floats) -> Families:
    """Summarise columns that are too many to describe one by one."""
    by_column = np.stack(moments(standardise(values, floor)), axis=1)
    overall = [by_column.mean(axis=-1), by_column.std(axis=-1), quantiles(by_column)]
    yield "moments of many columns", [binned(by_column[:, :2], _MOST_BINS), *overall]
    yield "pooled columns", short_summary(values.reshape(len(values), 1, -1))
