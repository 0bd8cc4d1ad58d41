"""Features that depend on the order of the rows."""

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.estimators.learned.families import Families
from bfcheck.estimators.learned.families.marginals import binned, standardise
from bfcheck.estimators.learned.families.relations import correlations

_MOST_VALUES = 128
_MOST_SERIES = 4
_LAGS = 12
_VOLATILITY_LAGS = 3


def values_in_order(values: Floats, most_rows: int) -> list[Floats]:
    """Return the values themselves, padded to one length. In long data, neighbours are averaged."""
    padded = np.zeros((*values.shape[:2], most_rows))
    padded[..., : values.shape[-1]] = np.arcsinh(values[..., :most_rows])
    return [binned(padded.reshape(len(padded), -1), _MOST_VALUES)]


def serial_dependence(values: Floats) -> Families:
    """Describe autocorrelation and trend, which a small network is slow to find in the values."""
    scores = standardise(values).scores
    rows = scores.shape[-1]
    sizes = standardise(np.abs(scores)).scores
    time = standardise(np.arange(rows, dtype=float)).scores
    steps = np.diff(scores, axis=-1)
    drift = np.cumsum(scores, axis=-1) / rows
    by_column = {
        "autocorrelations": [
            *(_autocorrelation(scores, lag) for lag in range(1, _LAGS + 1)),
            np.log(np.vecdot(steps, steps) / rows + 1e-6),
        ],
        "volatility": [_autocorrelation(sizes, lag) for lag in range(1, _VOLATILITY_LAGS + 1)],
        "trend": [scores @ time / rows, scores @ time**2 / rows, sizes @ time / rows],
        "change of level": [np.abs(drift).max(axis=-1), drift.std(axis=-1)],
    }
    for family, features in by_column.items():
        yield family, [binned(feature, _MOST_SERIES) for feature in features]
    if scores.shape[1] > 1:
        leading = scores[:, :_MOST_SERIES]
        yield "cross-correlations", [correlations(leading, np.roll(leading, 1, axis=-1))]


def _autocorrelation(scores: Floats, lag: int) -> Floats:
    return np.vecdot(scores[..., lag:], scores[..., :-lag]) / scores.shape[-1]
