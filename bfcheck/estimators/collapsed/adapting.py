"""Fits the proposal to a posterior in rounds of importance sampling."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.estimators.collapsed.conditional import Conditional, centre_of
from bfcheck.estimators.collapsed.proposal import CollapsedProposal
from bfcheck.estimators.collapsed.standardised import Standardised
from bfcheck.estimators.collapsed.weights import effective_size, efficiency, mean_of_sides
from bfcheck.evidence.collapsed.copula import Copula
from bfcheck.parallel.heartbeat import reached

_ROUND, _LARGEST_ROUND, _MOST_ROUNDS = 250, 2000, 8
_LEAST_EFFECTIVE = 60
"""While fewer draws are effective, the weights are tempered until this many are."""
_FEW = 40
_HOPELESS_AFTER = 5
_SMALL_MODEL = 6000
_DOUBTFUL, _TRIAL, _FAR_FROM_NORMAL = 0.08, 400, 0.25
"""Below the first efficiency, draws at the centre show whether the effects are the cause."""


class Adapted(NamedTuple):
    proposal: CollapsedProposal
    efficiency: float
    """The share of its draws that is effective."""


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
        if effective >= wanted and (number or seen):
            break
        if share < _DOUBTFUL and number:
            _refuse_effects_far_from_normal(proposal, [*seed, 7, number])
        if number >= _HOPELESS_AFTER and effective < _LEAST_EFFECTIVE:
            raise FitError("its weights are too uneven")
        needed = max(_LEAST_EFFECTIVE, (wanted - effective) / 2) / max(share, 0.01)
        count = int(np.clip(needed, _ROUND, min(2 * count if number else count, _LARGEST_ROUND)))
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


def trial(proposal: CollapsedProposal, seed: Sequence[int]) -> Floats:
    """Returns the log weights of a few draws."""
    return _round(proposal, _FEW, seed)[1]


def _round(proposal: CollapsedProposal, count: int, seed: Sequence[int]) -> tuple[Floats, Floats]:
    batches = [
        (x.hyperparameters, mean_of_sides(x.log_weights)) for x in proposal.pairs(count, seed)
    ]
    drawn, log_weights = map(np.concatenate, zip(*batches, strict=True))
    return drawn, log_weights


def _refuse_effects_far_from_normal(proposal: CollapsedProposal, seed: Sequence[int]) -> None:
    centre = proposal.conditional.centre
    points = np.tile(centre, (_TRIAL, 1))
    found = [mean_of_sides(each.log_weights) for each in proposal.pairs_at(points, seed)]
    if efficiency(np.concatenate(found)) < _FAR_FROM_NORMAL:
        raise FitError("its effects are far from normal")


def _refitted(proposal: CollapsedProposal, points: Floats, weights: Floats) -> CollapsedProposal:
    """The effects are fitted anew only if the centre has moved far."""
    model, conditional = proposal.model, proposal.conditional
    centre = centre_of(model, points, np.broadcast_to(weights[:, np.newaxis], points.shape))
    if conditional.is_far_from(centre, np.sqrt(weights @ (points - weights @ points) ** 2)):
        conditional = Conditional(model, centre, conditional.mean)
    return CollapsedProposal(Copula.fitted(points, weights), conditional)


def _tempered(log_weights: Floats, least: float) -> Floats:
    power = 1.0
    while effective_size(power * log_weights) < least and power > 1e-12:
        power *= 0.8
    return power * log_weights
