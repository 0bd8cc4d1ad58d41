"""The estimates of each model's parameters, and the prior and posterior of the tested ones."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy.ndimage import gaussian_filter1d

from bfcheck.base.arrays import Data, Floats, Variables
from bfcheck.estimators.base import Estimate
from bfcheck.inputs.audit import Audit, Candidate
from bfcheck.inputs.tested import tested_effects
from bfcheck.models.hypotheses.marginal_prior import NoPriorDraws, prior_draws
from bfcheck.models.hypothesis import Effect, Linear
from bfcheck.records.bayes_factor import ParameterEstimate, TestedEffect
from bfcheck.stan.language.coordinates import coordinate_of, parameter_of
from bfcheck.stan.language.elements import gathered_scalars

_BINS = 200
_MOST_LISTED = 30
"""The elements of a parameter that is not tested."""


def estimates_and_effects(
    audit: Audit, observed: Data, estimate: Estimate
) -> tuple[dict[str, dict[str, ParameterEstimate]], list[TestedEffect]]:
    """There are none if the estimator makes no draws."""
    if not estimate.draws:
        return {}, []
    estimates, effects = {}, []
    models = [each.given(observed) for each in audit.models]
    fits = zip(models, tested_effects(models), estimate.marginals, estimate.draws, strict=False)
    for model, tested, many, few in fits:
        own = {label: _summary(values) for label, values in _parameters(model, many)}
        for effect in tested:
            needed = set(map(parameter_of, effect.form.weights))
            if draws := next((each for each in (many, few) if needed <= each.keys()), None):
                own[effect.label] = _summary(values := effect.form.at(draws))
                effects.append(_tested(model, effect, values))
        if own:
            estimates[model.name] = own
    return estimates, effects


def _parameters(model: Candidate, draws: Variables) -> Iterator[tuple[str, Floats]]:
    for name, values in draws.items():
        if name not in gathered_scalars(model.program.source) and values[0].size <= _MOST_LISTED:
            for coordinate in (coordinate_of(name, x) for x in np.ndindex(values.shape[1:])):
                yield model.program.label(coordinate), Linear.of(coordinate).at(draws)


def _summary(values: Floats) -> ParameterEstimate:
    low, median, high = np.quantile(values, [0.025, 0.5, 0.975])
    return ParameterEstimate(mean=values.mean(), median=median, low=low, high=high)


def _tested(model: Candidate, effect: Effect, posterior: Floats) -> TestedEffect:
    """The grid spans the posterior and the tested values, with a margin that shows the prior."""
    limits = sorted(set(effect.limits))
    ends = [*np.quantile(posterior, [0.002, 0.998]), *(limits or [0])]
    margin = 0.7 * np.ptp(ends) or 1
    low, high, prior = min(ends) - margin, max(ends) + margin, None
    with suppress(NoPriorDraws):
        prior = prior_draws(model.program, model.data, effect.form)
    # A bound shows as draws that end before the grid does.
    seen = np.concatenate([posterior, prior[0] if prior else ends])
    edges = np.linspace(max(low, seen.min()), min(high, seen.max()), _BINS + 1)
    grid = (edges[1:] + edges[:-1]) / 2
    # Smoothing bends a curve where the grid cuts it off, so its ends are not shown.
    is_shown = (low + 0.4 * margin < grid) & (grid < high - 0.4 * margin)
    weights = np.full(posterior.size, 1 / posterior.size)
    return TestedEffect(
        model=model.name,
        name=effect.label,
        limits=limits,
        grid=grid[is_shown].tolist(),
        posterior=_density(posterior, weights, edges)[is_shown].tolist(),
        prior=_density(*prior, edges)[is_shown].tolist() if prior else [],
    )


def _density(values: Floats, weights: Floats, edges: Floats) -> Floats:
    order = np.argsort(values)
    quartiles = np.interp([0.25, 0.75], weights[order].cumsum(), values[order])
    step = edges[1] - edges[0] or 1
    bandwidth = np.clip(np.ptp(quartiles) / 5 / step, 0.5, _BINS / 12)
    heights = np.histogram(values, edges, weights=weights)[0] / step
    return np.asarray(gaussian_filter1d(heights, bandwidth, mode="reflect"))
