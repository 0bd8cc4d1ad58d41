"""Features of the structure between several outcome columns."""

import numpy as np

from bfcheck.arrays import Floats
from bfcheck.learned.marginals import binned, moments, outline, quantiles, standardise

MOST_PAIRED_COLUMNS = 8
_MOST_COSKEWED_COLUMNS = 4
_MOST_SPECTRUM_COLUMNS = 32
_MOST_BINS = 16


def correlations(left: Floats, right: Floats) -> Floats:
    """The mean product of every column of `left` with every column of `right`."""
    return left @ right.swapaxes(-1, -2) / left.shape[-1]


def fisher(correlation: Floats) -> Floats:
    """Stretch the ends of a correlation's range, where small changes are strong evidence."""
    return np.arctanh(correlation * (1 - 1e-6))


def across_columns(values: Floats) -> list[Floats]:
    """How rows differ in level and in spread, and how many directions the columns vary in."""
    by_row = np.stack([values.mean(axis=1), values.std(axis=1)], axis=1)
    narrowed = binned(values.swapaxes(1, 2), _MOST_SPECTRUM_COLUMNS).swapaxes(1, 2)
    scores = standardise(narrowed).scores
    spectrum = np.log(np.linalg.eigvalsh(correlations(scores, scores)) + 1e-3)
    return [*outline(by_row), spectrum[:, -3:], spectrum.mean(axis=-1)]


def column_pairs(values: Floats) -> list[Floats]:
    """For a few columns: the correlation, and the skewed dependence, of every pair."""
    width = values.shape[1]
    first, second = np.triu_indices(width, k=1)
    scores = standardise(values).scores
    features = [fisher(correlations(scores, scores)[:, first, second])]
    if width <= _MOST_COSKEWED_COLUMNS:
        squares = scores**2
        features.append(correlations(squares, scores)[:, ~np.eye(width, dtype=bool)])
        features.append(np.log1p(correlations(squares, squares)[:, first, second]))
    return features


def mean_contrasts(means: Floats, sds: Floats) -> list[Floats]:
    """Effect sizes between columns, which a vague prior on their common level would hide."""
    differences = np.diff(means, axis=-1) / np.hypot(sds[:, 1:], sds[:, :-1])
    return [np.arcsinh(differences)]


def density_at_landmarks(values: Floats, landmarks: Floats) -> list[Floats]:
    """A kernel estimate of the rows' joint density at each landmark."""
    rows = np.arcsinh(values)
    squared_distances = (
        (rows**2).sum(axis=1, keepdims=True)
        - 2 * landmarks @ rows
        + (landmarks**2).sum(axis=1, keepdims=True)
    )
    return [np.sqrt(np.exp(-2 * squared_distances / rows.shape[1]).mean(axis=-1))]


def many_columns(values: Floats, floor: Floats) -> list[Floats]:
    """For too many columns to describe one by one: their moments, by position and by size."""
    by_column = np.stack(moments(standardise(values, floor)), axis=1)
    return [
        binned(by_column[:, :2], _MOST_BINS),
        by_column.mean(axis=-1),
        by_column.std(axis=-1),
        quantiles(by_column),
        *outline(values.reshape(len(values), 1, -1)),
    ]
