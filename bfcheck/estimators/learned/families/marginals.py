"""Features of single columns that do not depend on the order of the rows."""

from dataclasses import dataclass

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.estimators.learned.families import Families

_SHAPE_QUANTILES = np.array([0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1])
_FIVE_NUMBERS = np.linspace(0, 1, 5)
_FREQUENCIES = (0.7, 1.4, 2.1, 2.8, 4.2)


@dataclass(frozen=True)
class Standardised:
    """The means, SDs and z-scores of some columns."""

    mean: Floats
    sd: Floats
    scores: Floats


def standardise(values: Floats, floor: Floats | float = 1e-6) -> Standardised:
    """Standardise each column. `floor` is added to its SD, so a constant has z-scores of zero."""
    mean = values.mean(axis=-1)
    centred = values - mean[..., None]
    sd = np.sqrt(mean_product(centred, centred)) + floor
    return Standardised(mean, sd, centred / sd[..., None])


def mean_product(left: Floats, right: Floats) -> Floats:
    return np.vecdot(left, right) / left.shape[-1]


def quantiles(values: Floats, shares: Floats = _FIVE_NUMBERS) -> Floats:
    """Return quantiles along the last axis. One sort is many times faster than `np.quantile`."""
    ranks = np.rint(shares * (values.shape[-1] - 1)).astype(int)
    return np.sort(values, axis=-1)[..., ranks]


def moments(columns: Standardised) -> list[Floats]:
    """Return the mean, SD, skewness and kurtosis, each transformed to shorten its tails."""
    squares = columns.scores**2
    return [
        np.arcsinh(columns.mean),
        np.log(columns.sd),
        np.arcsinh(mean_product(squares, columns.scores)),
        np.log1p(mean_product(squares, squares)),
    ]


def short_summary(values: Floats, floor: Floats | float = 1e-6) -> list[Floats]:
    """Return each column's four moments, mean absolute z-score and five-number summary."""
    columns = standardise(values, floor)
    return [*moments(columns), np.abs(columns.scores).mean(axis=-1), np.arcsinh(quantiles(values))]


def full_summary(values: Floats, floor: Floats | float = 1e-6) -> Families:
    """Describe the distribution of each column in detail, with 40 features.

    The log likelihood of independent rows is a sum over the rows, so means of smooth functions of
    the values come close to sufficient statistics for any smooth model.
    """
    columns, compressed = standardise(values, floor), np.arcsinh(values)
    yield "moments", moments(columns)
    yield "moments of asinh", moments(standardise(compressed, floor))

    ordered = np.sort(values, axis=-1)
    lowest, lower, median, upper, highest = np.moveaxis(quantiles(ordered), -1, 0)
    location = np.arcsinh(np.stack([lowest, median, highest], axis=-1))
    spreads = [np.log(upper - lower + 1e-3 * columns.sd), np.abs(columns.scores).mean(axis=-1)]
    shape = np.arcsinh(quantiles(columns.scores, _SHAPE_QUANTILES))
    yield "quantiles", [location, *spreads, shape]

    repeats = (np.diff(ordered, axis=-1) == 0).sum(axis=-1) / values.shape[-1]
    yield "ties", [(ordered == lowest[..., None]).mean(axis=-1), repeats]
    yield "characteristic function", _fourier_means(compressed, _FREQUENCIES)
    yield "characteristic function", _fourier_means(columns.scores, _FREQUENCIES[1:4])


def log_summary(values: Floats) -> list[Floats]:
    """Summarise the logs of positive values, whose models often differ most near zero."""
    values = np.maximum(values, np.finfo(np.float32).tiny)
    logs = standardise(np.log(values))
    log_mean = np.log(values.mean(axis=-1))
    # The gap between the arithmetic and geometric means is sufficient for a gamma's shape.
    gap = np.log(np.abs(log_mean - logs.mean) + 1e-12)
    return [
        logs.mean,
        log_mean,
        gap,
        gap - 2 * np.log(logs.sd),
        *moments(logs)[1:],
        quantiles(logs.scores),
    ]


def _fourier_means(values: Floats, frequencies: tuple[float, ...]) -> list[Floats]:
    """Return the real and imaginary parts of the empirical characteristic function."""
    single = values.astype(np.float32)  # Sines are ten times faster in single precision.
    return [
        wave(single * frequency).mean(axis=-1, dtype=np.float64)
        for frequency in frequencies
        for wave in (np.cos, np.sin)
    ]


def binned(values: Floats, most: int) -> Floats:
    """Shorten the last axis to at most `most` entries by averaging neighbours."""
    length = values.shape[-1]
    edges = np.linspace(0, length, min(length, most) + 1).astype(int)
    return np.add.reduceat(values, edges[:-1], axis=-1) / np.diff(edges)
