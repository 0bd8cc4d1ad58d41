"""Features of how one outcome depends on covariates and on groups.

A response has shape (data sets, 1, rows). Covariates and group codes that are the same in every
data set may have a first axis of length one.
"""

from dataclasses import dataclass

import numpy as np

from bfcheck.arrays import Floats, Ints
from bfcheck.learned.marginals import binned, mean_product, moments, quantiles, standardise
from bfcheck.learned.relations import correlations, fisher

_MOST_REGRESSORS = 64
_MOST_NAMED_COVARIATES = 16
_MOST_CURVED_COVARIATES = 4
_MOST_NAMED_GROUPS = 12
_MOST_VARYING_SLOPES = 2


@dataclass(frozen=True)
class Grouping:
    """The group of each row, as a code below `count`; shape (data sets, rows)."""

    codes: Ints
    count: int

    def sums(self, values: Floats) -> Floats:
        """Values of shape (data sets, rows), summed within each group."""
        slots = self.codes + self.count * np.arange(len(values))[:, None]
        totals = np.bincount(slots.ravel(), values.ravel(), self.count * len(values))
        return np.asarray(totals, dtype=np.float64).reshape(len(values), self.count)

    def crossed_with(self, other: "Grouping") -> "Grouping":
        return Grouping(self.codes * other.count + other.codes, self.count * other.count)


def regress(response: Floats, covariates: Floats) -> tuple[Floats, Floats]:
    """Least-squares slopes and residuals, for centred columns."""
    covariates = covariates[:, :_MOST_REGRESSORS]
    width, rows = covariates.shape[1:]
    # A slight ridge keeps collinear covariates solvable; a real one stops a perfect fit.
    ridge = 1e-6 if width < rows - 1 else 1.0
    gram = correlations(covariates, covariates) + ridge * np.eye(width)
    slopes = correlations(response, covariates) @ np.linalg.inv(gram)
    return slopes[:, 0], response - slopes @ covariates


def covariate_effects(response: Floats, covariates: Floats) -> list[Floats]:
    """Slopes and explained variance, and what a straight line leaves in the residuals."""
    outcome, predictors = standardise(response), standardise(covariates).scores
    slopes, residuals = regress(outcome.scores, predictors)
    left = standardise(residuals)
    marginal = correlations(outcome.scores, predictors)[:, 0]
    curved = predictors[:, :_MOST_CURVED_COVARIATES]
    on_log_scale = standardise(np.arcsinh(response)).scores
    features = [
        np.arcsinh(slopes * outcome.sd)[:, :_MOST_NAMED_COVARIATES],
        fisher(marginal)[:, :_MOST_NAMED_COVARIATES],
        np.log(left.sd * outcome.sd),
        np.sqrt(np.log1p(np.maximum(left.sd**-2 - 1, 0))),
        *moments(left)[1:],
        correlations(on_log_scale, curved),
        correlations(left.scores, standardise(curved**2).scores),
        correlations(left.scores, standardise(curved**3).scores),
        correlations(np.abs(left.scores), curved),
    ]
    if covariates.shape[1] > _MOST_CURVED_COVARIATES:
        features += [quantiles(np.abs(marginal)), binned(marginal**2, 4)]
    return features


def group_effects(response: Floats, covariates: Floats, groupings: list[Grouping]) -> list[Floats]:
    """How much the groups differ in level, spread and slope, beyond what covariates explain."""
    outcome = standardise(response)
    predictors = standardise(covariates).scores
    left = standardise(regress(outcome.scores, predictors)[1])
    residuals, unit = left.scores[:, 0], (left.sd * outcome.sd)[:, 0]
    spreads = standardise(np.abs(residuals)).scores
    slopes = [residuals * column for column in predictors.swapaxes(0, 1)[:_MOST_VARYING_SLOPES]]

    features = []
    for grouping in groupings:
        sizes = grouping.sums(np.ones_like(residuals))
        present = (sizes > 0).sum(axis=-1)
        sizes = np.maximum(sizes, 1)
        sums = grouping.sums(residuals)
        z_scores = sums / np.sqrt(sizes)
        between = np.vecdot(z_scores, z_scores) / residuals.shape[-1]
        features += [
            np.log(between + 1e-3),
            np.log(1 - between + 1e-6),
            np.arcsinh(np.sqrt(between) * unit),
            # The score statistic of a variance component weights large groups more.
            np.sqrt(mean_product(sums, sums)),
            np.abs(z_scores).sum(axis=-1) / present,
            quantiles(z_scores),
            *(
                np.sqrt((grouping.sums(values) ** 2 / sizes).sum(axis=-1) / present)
                for values in (spreads, *slopes)
            ),
        ]
        if grouping.count <= _MOST_NAMED_GROUPS:
            features.append(np.arcsinh(sums / sizes * unit[:, None]))
    if len(groupings) > 1:
        features += _net_group_effects(residuals, groupings)
    return features


def _net_group_effects(residuals: Floats, groupings: list[Grouping]) -> list[Floats]:
    """The variance left as each grouping's means are taken out in turn, and last their cells'.

    A large effect of one grouping would otherwise mask a small effect of another.
    """
    cells = groupings[0].crossed_with(groupings[1])
    # Where cells far outnumber rows, few are seen twice and they say nothing.
    last = cells if cells.count <= 16 * residuals.shape[-1] else groupings[0]
    features = []
    for order in ([*groupings, last], groupings[::-1]):
        left, log_variances = residuals, []
        for grouping in order:
            means = grouping.sums(left) / np.maximum(grouping.sums(np.ones_like(left)), 1)
            left = left - np.take_along_axis(means, grouping.codes, axis=-1)
            log_variances.append(np.log(mean_product(left, left) + 1e-6))
        features.append(np.diff(log_variances, axis=0).T)
    return features
