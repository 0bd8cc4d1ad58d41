"""Test a model's fit by whether a classifier can tell observed rows from predicted ones."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from bfcheck.base.arrays import Floats, Ints
from bfcheck.base.errors import InputError
from bfcheck.estimators.learned.scaling import robust_units
from bfcheck.stats.logistic import fit_logistic

DEFAULT_REPLICATES = 300
"""The number of predictive data sets. 200 form the null distribution, so p is at least 1/201."""

_LEAST_REPLICATES = 30
_MOST_POOLED_ROWS = 1000
_KERNELS = 24
_KERNEL_PRECISION = 3.0
_PRIOR_PRECISION = 0.3


class FitTest(NamedTuple):
    """The result of a goodness-of-fit test. A small statistic is evidence of misfit."""

    statistic: float
    """The classifier's mean probability that a new predictive row is observed; ½ for a good fit."""
    null_statistics: Floats
    p_value: float


def goodness_of_fit(
    observed: Floats, replicates: Sequence[Floats], rng: np.random.Generator
) -> FitTest:
    """Test observed data against posterior-predictive replicates, each of shape (rows, columns).

    A classifier learns to tell the observed rows from those of a sixth of the replicates, and is
    scored on the rows of another sixth. For the null distribution, each remaining replicate takes
    the place of the observed data. Like any posterior-predictive p-value, this is conservative.
    """
    if len(replicates) < _LEAST_REPLICATES:
        why = f"Goodness of fit got {len(replicates)} predictive data sets, which is too few."
        fix = f"Give at least {_LEAST_REPLICATES}, and better {DEFAULT_REPLICATES}."
        raise InputError(why, fix=fix)
    shuffled = [_as_rows(replicates[index]) for index in rng.permutation(len(replicates))]
    sixth = len(shuffled) // 6
    reference, fresh = (
        rng.permutation(np.concatenate(part))[:_MOST_POOLED_ROWS]
        for part in (shuffled[:sixth], shuffled[sixth : 2 * sixth])
    )
    expand = _basis(reference)
    reference, fresh = expand(reference), expand(fresh)
    candidates = (_as_rows(observed), *shuffled[2 * sixth :])
    classifiers = (_fit_classifier(expand(rows), reference) for rows in candidates)
    statistics = np.array([expit(fresh @ each).mean() for each in classifiers])
    return FitTest(
        float(statistics[0]), statistics[1:], float(np.mean(statistics <= statistics[0]))
    )


def nearest_replicates(observed: Floats, simulated: Sequence[Floats], count: int) -> Ints:
    """Return the indices of the `count` simulations nearest to the data, the nearest first.

    They replace posterior-predictive data when there is no likelihood. Nearness is the
    Bhattacharyya distance between normals with the columns' means and SDs, so it is measured on
    the scale of the data and not on that of the prior.
    """
    data_sets = [_as_rows(rows) for rows in (observed, *simulated)]
    means = np.array([rows.mean(axis=0) for rows in data_sets])
    variances = np.array([rows.var(axis=0) for rows in data_sets])
    # A constant column must be near another constant one, not infinitely far from everything.
    variances += 1e-3 * np.where(variances[0] > 0, variances[0], 1)
    pooled = (variances[1:] + variances[0]) / 2
    in_mean = (means[1:] - means[0]) ** 2 / (8 * pooled)
    in_spread = np.log(pooled / np.sqrt(variances[1:]) / np.sqrt(variances[0])) / 2
    return np.argsort((in_mean + in_spread).sum(axis=1), kind="stable")[:count]


def _as_rows(data: Floats) -> Floats:
    rows = np.asarray(data, dtype=np.float64)
    return rows[:, None] if rows.ndim == 1 else rows


def _basis(reference: Floats) -> Callable[[Floats], Floats]:
    """Return a function that expands rows into the classifier's predictors.

    Linear and quadratic terms detect a wrong location or spread. Gaussian kernels centred on some
    of the reference rows detect local misfit.
    """
    centre, scale = robust_units(reference)
    width = reference.shape[1]

    def compress(rows: Floats) -> Floats:
        return 2 * np.arcsinh((rows - centre) / (2 * scale))

    centres = compress(reference[: _KERNELS * min(width, 3)])

    def expand(rows: Floats) -> Floats:
        values = compress(rows)
        kernels = np.exp(-cdist(values, centres, "sqeuclidean") * _KERNEL_PRECISION / width)
        return np.column_stack([np.ones(len(rows)), values / 2, values**2 / 4, kernels])

    return expand


def _fit_classifier(candidate: Floats, reference: Floats) -> Floats:
    """Return ridge logistic coefficients that tell the two sets of rows apart, weighted equally."""
    rows = np.concatenate([candidate, reference])
    is_candidate = np.arange(len(rows)) < len(candidate)
    weights = np.where(is_candidate, 1, len(candidate) / len(reference))
    return fit_logistic(rows, is_candidate, weights, _PRIOR_PRECISION, tolerance=1e-2).coefficients
