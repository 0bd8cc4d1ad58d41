"""Bring summaries of any location, scale and tail weight to comparable units."""

import numpy as np

from bfcheck.arrays import Floats, Ints
from bfcheck.errors import InputError


def finite_matrix(summaries: Floats, width: int | None = None) -> Floats:
    """The summaries as one row a data set, refused unless finite and `width` to a row."""
    matrix = np.asarray(summaries).reshape(len(summaries), -1)
    if width is not None and matrix.shape[1] != width:
        raise InputError(
            f"The data set has {matrix.shape[1]} summaries, but the simulations had {width}.",
            fix="Return equally many summaries for every data set.",
        )
    finite = np.isfinite(matrix).all(axis=0)
    if not finite.all():
        raise InputError(
            f"Summary {np.argmin(finite) + 1} is NaN or infinite for some data set.",
            fix="Make `summaries` finite for all data that a model can produce.",
        )
    return matrix


def count_by_model(labels: Ints, least: int) -> Ints:
    """The number of simulations of each model, where models are numbered from zero."""
    counts = np.bincount(labels, minlength=2)
    if counts.min() < least:
        raise InputError(
            f"Model {np.argmin(counts) + 1} has {counts.min()} simulations, too few to learn from.",
            fix=f"Simulate at least {least} data sets from each model, and better thousands.",
        )
    return counts


def robust_units(sample: Floats) -> tuple[Floats, Floats]:
    """Each column's median, and a spread near its SD that heavy tails do not inflate."""
    lower, centre, upper = np.quantile(sample, [0.1, 0.5, 0.9], axis=0)
    negligible = 1e-12 * np.abs(centre)
    # A column that nearly always has one value is measured by its rare departures.
    rare = np.abs(sample - centre).max(axis=0)
    scale = np.where(upper - lower > negligible, (upper - lower) / 2.56, rare)
    return centre, np.where(scale > negligible, scale, 1.0)
