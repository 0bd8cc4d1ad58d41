"""Features of single columns, whatever the order of their rows.

Here and in the other families of features, values have shape (data sets, columns, rows), and a
function returns a list of arrays whose first axis is the data sets.
"""

from dataclasses import dataclass

import numpy as np

from bfcheck.arrays import Floats

_SHAPE_QUANTILES = np.array([0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1])
_FIVE_NUMBERS = np.linspace(0, 1, 5)
_WAVE_NUMBERS = (0.7, 1.4, 2.1, 2.8, 4.2)


@dataclass(frozen=True)
class Standardised:
    """Columns split into their means, their SDs and the scores that are left."""

    mean: Floats
    sd: Floats
    scores: Floats


def standardise(values: Floats, floor: Floats | float = 1e-6) -> Standardised:
    """`floor` is added to each SD, so that a constant column has scores of zero."""
    mean = values.mean(axis=-1)
    centred = values - mean[..., None]
    sd = np.sqrt(mean_product(centred, centred)) + floor
    return Standardised(mean, sd, centred / sd[..., None])


def mean_product(left: Floats, right: Floats) -> Floats:
    return np.vecdot(left, right) / left.shape[-1]


def quantiles(values: Floats, shares: Floats = _FIVE_NUMBERS) -> Floats:
    """Order statistics along the last axis; one sort is many times faster than `np.quantile`."""
    ranks = np.rint(shares * (values.shape[-1] - 1)).astype(int)
    return np.sort(values, axis=-1)[..., ranks]


def moments(columns: Standardised) -> list[Floats]:
    """Location, scale, skewness and kurtosis."""
    squares = columns.scores**2
    return [
        np.arcsinh(columns.mean),
        np.log(columns.sd),
        np.arcsinh(mean_product(squares, columns.scores)),
        np.log1p(mean_product(squares, squares)),
    ]


def outline(values: Floats, floor: Floats | float = 1e-6) -> list[Floats]:
    """Ten features a column."""
    columns = standardise(values, floor)
    return [*moments(columns), np.abs(columns.scores).mean(axis=-1), np.arcsinh(quantiles(values))]


def portrait(values: Floats, floor: Floats | float = 1e-6) -> list[Floats]:
    """A close description of each column, both where it lies and free of location and scale.

    The log likelihood of independent rows is a sum over them, so means of smooth functions of
    the values come near to sufficient statistics, for any smooth model.
    """
    columns = standardise(values, floor)
    compressed = np.arcsinh(values)
    on_log_scale = standardise(compressed, floor)
    ordered = np.sort(values, axis=-1)
    lowest, lower, median, upper, highest = np.moveaxis(quantiles(ordered), -1, 0)
    return [
        *moments(columns),
        *moments(on_log_scale),
        np.arcsinh(np.stack([lowest, median, highest], axis=-1)),
        np.log(upper - lower + 1e-3 * columns.sd),
        np.abs(columns.scores).mean(axis=-1),
        np.arcsinh(quantiles(columns.scores, _SHAPE_QUANTILES)),
        (ordered == lowest[..., None]).mean(axis=-1),
        (np.diff(ordered, axis=-1) == 0).sum(axis=-1) / values.shape[-1],
        *_waves(compressed, _WAVE_NUMBERS),
        *_waves(columns.scores, _WAVE_NUMBERS[1:4]),
    ]


def log_outline(values: Floats) -> list[Floats]:
    """For positive values, whose models often differ most in how they approach zero."""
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


def _waves(values: Floats, wave_numbers: tuple[float, ...]) -> list[Floats]:
    """The empirical characteristic function."""
    single = values.astype(np.float32)  # Sines are an order of magnitude faster so.
    return [
        wave(single * number).mean(axis=-1, dtype=np.float64)
        for number in wave_numbers
        for wave in (np.cos, np.sin)
    ]


def binned(values: Floats, most: int) -> Floats:
    """The last axis cut down to at most `most` entries, by averaging neighbours."""
    length = values.shape[-1]
    edges = np.linspace(0, length, min(length, most) + 1).astype(int)
    return np.add.reduceat(values, edges[:-1], axis=-1) / np.diff(edges)
