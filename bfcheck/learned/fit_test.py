"""Generative goodness of fit: can a classifier tell observed rows from predicted ones?"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from bfcheck.arrays import Floats, Ints
from bfcheck.errors import InputError
from bfcheck.learned.scaling import robust_units

DEFAULT_REPLICATES = 300
"""Of which 200 form the null distribution, so the smallest p-value is 1/201."""

_LEAST_REPLICATES = 30
_MOST_POOLED_ROWS = 1000
_LANDMARKS = 24
_BUMP_SHARPNESS = 3.0
_PRIOR_PRECISION = 0.3
_MOST_NEWTON_STEPS = 30


class FitTest(NamedTuple):
    statistic: float
    """The mean probability of "observed" given to fresh predictive rows: ½ if they are alike."""
    null_statistics: Floats
    p_value: float


def goodness_of_fit(
    observed: Floats, replicates: Sequence[Floats], rng: np.random.Generator
) -> FitTest:
    """Test rows by columns of observed data against posterior-predictive data sets like them.

    A sixth of the replicates are what the classifier learns to tell data from, and a sixth are
    the fresh rows that it is scored on. Each of the others stands in for the observed data, with
    a classifier of its own. Like any posterior-predictive p-value, the result is conservative.
    """
    if len(replicates) < _LEAST_REPLICATES:
        raise InputError(
            f"Goodness of fit got {len(replicates)} predictive data sets, which is too few.",
            fix=f"Give at least {_LEAST_REPLICATES}, and better {DEFAULT_REPLICATES}.",
        )
    shuffled = [_as_rows(replicates[index]) for index in rng.permutation(len(replicates))]
    sixth = len(shuffled) // 6
    reference, fresh = (
        rng.permutation(np.concatenate(part))[:_MOST_POOLED_ROWS]
        for part in (shuffled[:sixth], shuffled[sixth : 2 * sixth])
    )
    expand = _basis(reference)
    reference, fresh = expand(reference), expand(fresh)
    statistics = np.array(
        [
            expit(fresh @ _fit_classifier(expand(rows), reference)).mean()
            for rows in (_as_rows(observed), *shuffled[2 * sixth :])
        ]
    )
    return FitTest(
        float(statistics[0]), statistics[1:], float(np.mean(statistics <= statistics[0]))
    )


def nearest_replicates(observed: Floats, simulated: Sequence[Floats], count: int) -> Ints:
    """The indices of the forward simulations nearest in column means and SDs, the nearest first.

    They stand in for posterior-predictive data where there is no likelihood. Nearness is the
    Bhattacharyya distance between normals, which unlike a prior's spread has the data's own scale.
    """
    data_sets = [_as_rows(rows) for rows in (observed, *simulated)]
    means = np.array([rows.mean(axis=0) for rows in data_sets])
    variances = np.array([rows.var(axis=0) for rows in data_sets])
    # A constant column must be near another constant one, not infinitely far from everything.
    variances += 1e-3 * np.where(variances[0] > 0, variances[0], 1)
    pooled = (variances[1:] + variances[0]) / 2
    apart = (means[1:] - means[0]) ** 2 / (8 * pooled)
    unlike = np.log(pooled / np.sqrt(variances[1:]) / np.sqrt(variances[0])) / 2
    return np.argsort((apart + unlike).sum(axis=1), kind="stable")[:count]


def _as_rows(data: Floats) -> Floats:
    rows = np.asarray(data, dtype=np.float64)
    return rows[:, None] if rows.ndim == 1 else rows


def _basis(reference: Floats) -> Callable[[Floats], Floats]:
    """Bumps around predictive rows for local misfit, and low powers for shifts and tails."""
    centre, scale = robust_units(reference)
    width = reference.shape[1]

    def compress(rows: Floats) -> Floats:
        return 2 * np.arcsinh((rows - centre) / (2 * scale))

    landmarks = compress(reference[: _LANDMARKS * min(width, 3)])

    def expand(rows: Floats) -> Floats:
        values = compress(rows)
        bumps = np.exp(-cdist(values, landmarks, "sqeuclidean") * _BUMP_SHARPNESS / width)
        return np.column_stack([np.ones(len(rows)), values / 2, values**2 / 4, bumps])

    return expand


def _fit_classifier(candidate: Floats, reference: Floats) -> Floats:
    """Ridge logistic regression with classes of equal weight, by Newton's method.

    A test fits hundreds of these, and scikit-learn's set-up for one costs more than the fit.
    """
    rows = np.concatenate([candidate, reference])
    is_candidate = np.arange(len(rows)) < len(candidate)
    weights = np.where(is_candidate, 1, len(candidate) / len(reference))
    penalty = _PRIOR_PRECISION * np.eye(rows.shape[1])
    coefficients = np.zeros(rows.shape[1])
    for _ in range(_MOST_NEWTON_STEPS):
        fitted = expit(rows @ coefficients)
        gradient = (weights * (is_candidate - fitted)) @ rows - penalty @ coefficients
        curvature = (rows.T * (weights * fitted * (1 - fitted))) @ rows + penalty
        step = np.linalg.solve(curvature, gradient)
        coefficients += step
        if gradient @ step < 1e-4:
            break
    return coefficients
