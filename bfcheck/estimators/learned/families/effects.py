"""Features of how one outcome depends on covariates and on groups.

A response has shape (data sets, 1, rows). Covariates and group codes that are the same in every
data set may have a first axis of length one.
"""

from dataclasses import dataclass

import numpy as np

from bfcheck.base.arrays import Floats, Ints
from bfcheck.estimators.learned.families import Families
from bfcheck.estimators.learned.families.marginals import (
    binned,
    mean_product,
    moments,
    quantiles,
    standardise,
)
from bfcheck.estimators.learned.families.relations import correlations, fisher_z

_MOST_REGRESSORS = 64
_MOST_LISTED_COVARIATES = 16
_MOST_CURVED_COVARIATES = 4
_MOST_LISTED_GROUPS = 12
_MOST_VARYING_SLOPES = 2


@dataclass(frozen=True)
class Grouping:
    """A grouping factor. `codes` has shape (data sets, rows) and numbers `count` groups from 0."""

    codes: Ints
    count: int

    def sums(self, values: Floats) -> Floats:
        """Sum values of shape (data sets, rows) within each group."""
        slots = self.codes + self.count * np.arange(len(values))[:, None]
        totals = np.bincount(slots.ravel(), values.ravel(), self.count * len(values))
        return np.asarray(totals, dtype=np.float64).reshape(len(values), self.count)

    def crossed_with(self, other: "Grouping") -> "Grouping":
        """Return the grouping into cells, one for each pair of groups."""
        return Grouping(self.codes * other.count + other.codes, self.count * other.count)


def regress(response: Floats, covariates: Floats) -> tuple[Floats, Floats]:
    """Return the least-squares slopes and residuals, given centred columns."""
    covariates = covariates[:, :_MOST_REGRESSORS]
    width, rows = covariates.shape[1:]
    # A tiny ridge copes with collinearity. With too few rows, a large one prevents a perfect fit.
    ridge = 1e-6 if width < rows - 1 else 1.0
    gram = correlations(covariates, covariates) + ridge * np.eye(width)
    slopes = correlations(response, covariates) @ np.linalg.inv(gram)
    return slopes[:, 0], response - slopes @ covariates


def covariate_effects(response: Floats, covariates: Floats) -> Families:
    """Describe the response's linear regression on the covariates, and its residuals."""
    outcome, predictors = standardise(response), standardise(covariates).scores
    slopes, unexplained = regress(outcome.scores, predictors)
    residuals = standardise(unexplained)
    marginal = correlations(outcome.scores, predictors)[:, 0]
    for by_covariate in (np.arcsinh(slopes * outcome.sd), fisher_z(marginal)):
        yield "regression", [by_covariate[:, :_MOST_LISTED_COVARIATES]]
    explained = np.sqrt(np.log1p(np.maximum(residuals.sd**-2 - 1, 0)))
    yield "regression", [np.log(residuals.sd * outcome.sd), explained]
    yield "residual moments", moments(residuals)[1:]

    leading = predictors[:, :_MOST_CURVED_COVARIATES]
    for power in (2, 3):
        yield "curvature", [correlations(residuals.scores, standardise(leading**power).scores)]
    yield "spread by covariate", [correlations(np.abs(residuals.scores), leading)]
    if covariates.shape[1] > _MOST_CURVED_COVARIATES:
        yield "many covariates", [quantiles(np.abs(marginal)), binned(marginal**2, 4)]


def group_effects(response: Floats, covariates: Floats, groupings: list[Grouping]) -> Families:
    """Describe how groups differ in mean, spread and slope, after regression on the covariates."""
    outcome = standardise(response)
    predictors = standardise(covariates).scores
    unexplained = standardise(regress(outcome.scores, predictors)[1])
    residuals, unit = unexplained.scores[:, 0], (unexplained.sd * outcome.sd)[:, 0]
    by_row = [("spread by group", standardise(np.abs(residuals)).scores)]
    for column in predictors.swapaxes(0, 1)[:_MOST_VARYING_SLOPES]:
        by_row.append(("slopes by group", residuals * column))

    for grouping in groupings:
        sizes = grouping.sums(np.ones_like(residuals))
        present = (sizes > 0).sum(axis=-1)
        sizes = np.maximum(sizes, 1)
        sums = grouping.sums(residuals)
        z_scores = sums / np.sqrt(sizes)
        between = np.vecdot(z_scores, z_scores) / residuals.shape[-1]
        log_shares = [np.log(between + 1e-3), np.log(1 - between + 1e-6)]
        yield "variance between groups", [*log_shares, np.arcsinh(np.sqrt(between) * unit)]
        # The score statistic of a variance component weights large groups more.
        score = np.sqrt(mean_product(sums, sums))
        yield "group scores", [score, np.abs(z_scores).sum(axis=-1) / present, quantiles(z_scores)]
        for family, values in by_row:
            yield family, [np.sqrt((grouping.sums(values) ** 2 / sizes).sum(axis=-1) / present)]
        if grouping.count <= _MOST_LISTED_GROUPS:
            yield "group means", [np.arcsinh(sums / sizes * unit[:, None])]
    if len(groupings) > 1:
        yield "crossed groups", _sequential_variances(residuals, groupings)


def _sequential_variances(residuals: Floats, groupings: list[Grouping]) -> list[Floats]:
    """Return the changes in log residual variance as the groupings' means are removed in turn.

    As in a sequential analysis of variance, a large effect of one grouping then cannot hide a small
    effect of another. Both orders are tried, and one ends with the first two's interaction.
    """
    cells = groupings[0].crossed_with(groupings[1])
    # Where cells far outnumber rows, few are seen twice and they say nothing.
    last = cells if cells.count <= 16 * residuals.shape[-1] else groupings[0]
    features = []
    for order in ([*groupings, last], groupings[::-1]):
        remainder, log_variances = residuals, []
        for grouping in order:
            means = grouping.sums(remainder) / np.maximum(grouping.sums(np.ones_like(residuals)), 1)
            remainder = remainder - np.take_along_axis(means, grouping.codes, axis=-1)
            log_variances.append(np.log(mean_product(remainder, remainder) + 1e-6))
        features.append(np.diff(log_variances, axis=0).T)
    return features
