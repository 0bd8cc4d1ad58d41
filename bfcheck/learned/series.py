"""Features that depend on the order of the rows."""

import numpy as np

from bfcheck.arrays import Floats
from bfcheck.learned.marginals import binned, standardise
from bfcheck.learned.relations import correlations

_MOST_VALUES = 128
_MOST_SERIES = 4
_LAGS = 12
_VOLATILITY_LAGS = 3


def flattened(values: Floats, most_rows: int) -> list[Floats]:
    """The values themselves, padded to one length; neighbours are averaged in long data."""
    padded = np.zeros((*values.shape[:2], most_rows))
    padded[..., : values.shape[-1]] = np.arcsinh(values[..., :most_rows])
    return [binned(padded.reshape(len(padded), -1), _MOST_VALUES)]


def serial_dependence(values: Floats) -> list[Floats]:
    """Lag products, trend and change of level, which a small network is slow to find itself."""
    scores = standardise(values).scores
    rows = scores.shape[-1]
    sizes = standardise(np.abs(scores)).scores
    time = standardise(np.arange(rows, dtype=float)).scores
    steps = np.diff(scores, axis=-1)
    drift = np.cumsum(scores, axis=-1) / rows
    by_column = [
        *(_lag_product(scores, lag) for lag in range(1, _LAGS + 1)),
        *(_lag_product(sizes, lag) for lag in range(1, _VOLATILITY_LAGS + 1)),
        np.log(np.vecdot(steps, steps) / rows + 1e-6),
        scores @ time / rows,
        scores @ time**2 / rows,
        sizes @ time / rows,
        np.abs(drift).max(axis=-1),
        drift.std(axis=-1),
    ]
    features = [binned(feature, _MOST_SERIES) for feature in by_column]
    if scores.shape[1] > 1:
        leading = scores[:, :_MOST_SERIES]
        features.append(correlations(leading, np.roll(leading, 1, axis=-1)))
    return features


def _lag_product(scores: Floats, lag: int) -> Floats:
    return np.vecdot(scores[..., lag:], scores[..., :-lag]) / scores.shape[-1]
