"""Fits the proposal to a posterior, in rounds of importance sampling after a short chain."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.estimators.collapsed.conditional import Conditional
from bfcheck.estimators.collapsed.proposal import CollapsedProposal
from bfcheck.estimators.collapsed.standardised import Standardised
from bfcheck.estimators.collapsed.weights import effective_size, efficiency, mean_of_sides
from bfcheck.estimators.warm_up import warm_up
from bfcheck.evidence.collapsed.copula import Copula
from bfcheck.parallel.heartbeat import reached
from bfcheck.stan.engines.sampling import BoundModel, Chains, SamplerSettings

_PILOT = SamplerSettings(chains=1, warmup=200, draws=40, max_treedepth=8, first_chain=7000)
_PILOT_DEPTH, _WIDENED = 5, 1.3
_ROUND, _LARGEST_ROUND, _MOST_ROUNDS = 250, 2000, 12
_LEAST_EFFECTIVE = 60
"""While fewer draws are effective, the weights are tempered until this many are."""
_HOPELESS_AFTER = 7
_SMALL_MODEL = 6000
_MOVED = 0.4
"""The mean squared move of the centre, in posterior SDs, after which the effects are refitted."""


class Adapted(NamedTuple):
    proposal: CollapsedProposal
    efficiency: float
    """The share of its draws that is effective."""


def short_chains(bound: BoundModel, sampler: SamplerSettings, depth: int) -> Chains:
    """Runs NUTS after a warm-up from gradients, or after Stan's if that does not settle."""
    with suppress(FitError):
        if ready := warm_up(bound, sampler):
            starts, tuning = ready
            tuned = sampler.tuned(tuning, starts, sampler.draws, sampler.first_chain + 2000)
            return bound.sample(replace(tuned, max_treedepth=depth))
    return bound.sample(sampler)


def first_proposal(model: Standardised, sampler: SamplerSettings) -> CollapsedProposal:
    """`sampler` gives only the user's starting values."""
    points = short_chains(model.bound, replace(_PILOT, init=sampler.init), _PILOT_DEPTH).points[0]
    given, standard = model.at_points(points)
    drawn = given.points
    spread = _WIDENED * np.maximum(drawn.std(axis=0), 1e-3 * np.abs(drawn).mean(axis=0)) + 1e-8
    centre = _centre(model, drawn, np.full(len(drawn), 1 / len(drawn)))
    conditional = Conditional(model, centre, np.nan_to_num(standard).mean(axis=0))
    return CollapsedProposal(Copula.normal(drawn.mean(axis=0), spread), conditional)


def _centre(model: Standardised, points: Floats, weights: Floats) -> Floats:
    """An SD's centre is its mean, since its median may be too near 0 for the effects to show."""
    median, high = np.quantile(points, [0.5, 0.98], axis=0, weights=weights, method="inverted_cdf")
    means = logsumexp(points, b=weights[:, np.newaxis], axis=0)
    return np.where(model.is_log, np.minimum(means, high), median)


def enough_draws(model: Standardised, for_each: float) -> float:
    """A small model's draws cost little, and may have to find the shape of a funnel's neck."""
    return for_each * max(len(model.names), min(100, _SMALL_MODEL / model.effects.size))


def adapted(
    proposal: CollapsedProposal,
    wanted: float,
    seed: Sequence[int],
    seen: tuple[Floats, Floats] | None = None,
) -> Adapted:
    """Goes on until the copula rests on `wanted` effective draws. Raises `FitError` if in vain.

    `seen` are hyperparameters that were drawn from the proposal already, with their log weights.
    """
    count, share, rounds = _ROUND, 0.0, _Rounds(len(proposal.model.names))
    for number in range(_MOST_ROUNDS):
        drawn, own = seen if seen and not number else _round(proposal, count, [*seed, 1, number])
        if np.isfinite(own).sum() < 1.5 * _LEAST_EFFECTIVE:
            raise FitError("most of its proposed points have no density")
        log_weights, share = rounds.added(proposal.copula, drawn, own), efficiency(own)
        effective = effective_size(log_weights)
        weights = softmax(_tempered(log_weights, _LEAST_EFFECTIVE))
        proposal = _refitted(proposal, rounds.points, weights)
        reached(0.6 * min(1, effective / wanted))
        if effective >= wanted and number + bool(seen) >= 2:
            break
        if number >= _HOPELESS_AFTER and effective < _LEAST_EFFECTIVE:
            raise FitError("its weights are too uneven")
        if number:
            needed = max(2 * _LEAST_EFFECTIVE, (wanted - effective) / 2) / max(share, 0.01)
            count = int(np.clip(math.ceil(needed), _ROUND, min(2 * count, _LARGEST_ROUND)))
    return Adapted(proposal, share)


class _Rounds:
    """Weighs all rounds' draws against the mixture of their copulas (Cornuet et al., 2012)."""

    def __init__(self, dimension: int) -> None:
        self.points: Floats = np.empty((0, dimension))
        self._copulas: list[tuple[Copula, float]] = []
        self._posterior: Floats = np.empty(0)
        self._mixture: Floats = np.empty(0)

    def added(self, copula: Copula, points: Floats, log_weights: Floats) -> Floats:
        log_count = math.log(len(points))
        self._copulas.append((copula, log_count))
        earlier = np.logaddexp(self._mixture, copula.log_density(self.points) + log_count)
        parts = [each.log_density(points) + size for each, size in self._copulas]
        self._mixture = np.append(earlier, np.logaddexp.reduce(parts))
        self._posterior = np.append(self._posterior, log_weights + parts[-1] - log_count)
        self.points = np.vstack([self.points, points])
        return self._posterior - self._mixture


def _round(proposal: CollapsedProposal, count: int, seed: Sequence[int]) -> tuple[Floats, Floats]:
    batches = [
        (x.hyperparameters, mean_of_sides(x.log_weights)) for x in proposal.pairs(count, seed)
    ]
    drawn, log_weights = map(np.concatenate, zip(*batches, strict=True))
    return drawn, log_weights


def _refitted(proposal: CollapsedProposal, points: Floats, weights: Floats) -> CollapsedProposal:
    """The effects are fitted anew only if the centre has moved far."""
    conditional, centre = proposal.conditional, _centre(proposal.model, points, weights)
    spread = np.sqrt(weights @ (points - weights @ points) ** 2) + 1e-300
    moves = (centre - conditional.centre) / np.where(
        proposal.model.is_log, spread.clip(max=1), spread
    )
    if np.mean(moves**2) > _MOVED or np.abs(moves).max() > 2:
        conditional = Conditional(proposal.model, centre, conditional.mean)
    return CollapsedProposal(Copula.fitted(points, weights), conditional)


def _tempered(log_weights: Floats, least: float) -> Floats:
    power = 1.0
    while effective_size(power * log_weights) < least and power > 1e-12:
        power *= 0.8
    return power * log_weights
