"""One model's fit by collapsed importance sampling, with bridge sampling to take over."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.collapsed import adapting
from bfcheck.estimators.collapsed.coverage import confirmed
from bfcheck.estimators.collapsed.guide import Guide
from bfcheck.estimators.collapsed.profiles import has_effect_with_two_peaks, why_tails_are_lost
from bfcheck.estimators.collapsed.proposal import CollapsedProposal
from bfcheck.estimators.collapsed.ratio import CollapsedRatio
from bfcheck.estimators.collapsed.readings import readings_of
from bfcheck.estimators.collapsed.scanning import first_proposal, scanned_from
from bfcheck.estimators.collapsed.standardised import Standardised
from bfcheck.estimators.collapsed.weights import (
    LEAST_EFFICIENCY,
    are_poor,
    efficiency,
    error_of,
    evidence_of,
    mean_of_sides,
)
from bfcheck.estimators.fitting import ModelEstimator
from bfcheck.estimators.posterior import Posterior
from bfcheck.models.problem import Problem
from bfcheck.parallel.heartbeat import part, reached
from bfcheck.stan.engines.sampling import Chains

LOG_WEIGHTS = "log weights"
_STORED_VALUES = 4_000_000
_MOST_RESAMPLED = 4000
_ATTEMPTS, _TRIAL = 3, 600
_WORTH_SHARING = 0.5
"""A proposal is adapted further if it is less efficient than this share of what it was."""
_HANDED_OVER = "Bridge sampling took over from `collapsed` for {}, since {}."


class Effort(NamedTuple):
    adapts_to: float
    """The effective draws to fit the proposal to, for each hyperparameter."""
    draws: int
    mcse: float = math.inf
    """The error for which more are drawn."""
    most_draws: int = 0


class Sample(NamedTuple):
    log_weights: Floats
    """As [pair, side]."""
    hyperparameters: Floats
    points: Floats
    """Of the first pairs, as many as memory allows."""

    @property
    def log_mean_weights(self) -> Floats:
        return mean_of_sides(self.log_weights)


@dataclass(frozen=True)
class CollapsedFit:
    effort: Effort
    bridge: ModelEstimator | None
    """What takes over. Without it, `FitError` says why the model does not suit."""
    confirms: bool = False
    batch: int = 0
    """Later batches add draws to a finished fit, whose guide they take as it is."""
    guide: Guide | None = None

    def estimate_model(self, problem: Problem) -> Posterior:
        why = ""
        for effects in readings_of(problem):
            try:
                model = Standardised(problem, effects)
                if not self.batch or (self.guide and self.guide.suits(model)):
                    return self._collapsed(model, problem)
            except FitError as error:
                why = why or str(error)
            except (InputError, np.linalg.LinAlgError):
                why = why or "its effects could not be fitted"
        if not self.bridge:
            raise FitError(why or "it has no normal group effects")
        found = self.bridge.estimate_model(problem)
        notes = [_HANDED_OVER.format(problem.model.file, why)] if why else []
        evidence = found.evidence.model_copy(update={"notes": [*found.evidence.notes, *notes]})
        return replace(found, evidence=evidence)

    def _collapsed(self, model: Standardised, problem: Problem) -> Posterior:
        seed = self.guide.seed if self.guide else problem.seed
        with part(0, 0.5 if self.confirms else 1):
            proposal, sample = self._adapted_sample(model, problem, seed)
        conditional, log_weights = proposal.conditional, sample.log_mean_weights
        may_have_peaks = self.confirms or (conditional.is_skewed and not self.batch)
        if may_have_peaks and has_effect_with_two_peaks(conditional):
            raise FitError("its posterior may have another mode")
        evidence = evidence_of(log_weights, model.effects.size)
        points = _resampled(sample, rng := np.random.default_rng([problem.seed, 6]))
        if self.confirms and (lost := why_tails_are_lost(proposal, rng)):
            evidence = evidence.model_copy(update={"own_warnings": lost})
        elif self.confirms:
            with part(0.5, 1):
                reached(0, evidence.estimate, evidence.mcse)
                check = confirmed(proposal, problem, sample.log_weights[:, 0], points)
            evidence = evidence.model_copy(update={"cross_check": check})
        guide = Guide.of(proposal, log_weights, seed)
        return Posterior(
            evidence,
            model.bound,
            Chains.of_points(points, model.bound.log_density(points), model.bound),
            len(points),
            ratio=lambda: CollapsedRatio(proposal),
            shared=guide.to_arrays() | {LOG_WEIGHTS: log_weights},
        )

    def _adapted_sample(
        self, model: Standardised, problem: Problem, seed: int
    ) -> tuple[CollapsedProposal, Sample]:
        wanted = adapting.enough_draws(model, self.effort.adapts_to)
        if self.guide and self.guide.suits(model):
            proposal, expected = self.guide.proposal_for(model), self.guide.efficiency
            if not self.batch and self.guide.may_mislead(adapting.trial(proposal, [seed, 3])):
                first = scanned_from(proposal)
                proposal, expected = adapting.adapted(first, wanted, [seed, 0])
        else:
            first = first_proposal(model, problem.sampler)
            proposal, expected = adapting.adapted(first, wanted, [seed, 0])
        for attempt in range(1, _ATTEMPTS + 1):
            is_last = attempt == _ATTEMPTS
            least = LEAST_EFFICIENCY if is_last else _WORTH_SHARING * expected
            with part(0 if self.guide else 0.6, 1):
                sample = self._sample(proposal, seed, least)
            log_weights = sample.log_mean_weights
            is_cut_short = efficiency(log_weights) <= least and self._wanted(log_weights) > 0
            if self.batch or not (is_cut_short or are_poor(log_weights)):
                return proposal, sample
            if not is_last:
                seen, more = (sample.hyperparameters, log_weights), attempt * wanted
                proposal, expected = adapting.adapted(proposal, more, [seed, attempt], seen)
        raise FitError("its weights are too uneven")

    def _sample(self, proposal: CollapsedProposal, seed: int, least_efficiency: float) -> Sample:
        """Draws until the error is small enough, or the proposal has proved worth adapting."""
        effort, parts = self.effort, list[Sample]()
        count, room = min(effort.draws, _TRIAL), _STORED_VALUES // proposal.model.effects.size
        while True:
            total = count + (drawn := sum(len(each.log_weights) for each in parts))
            for pairs in proposal.pairs(count, [seed, 2, self.batch, drawn]):
                parts.append(Sample(pairs.log_weights, pairs.hyperparameters, pairs.points[:room]))
                room, drawn = room - len(parts[-1].points), drawn + len(pairs.points)
                reached(drawn / max(total, effort.draws))
            sample = Sample(*map(np.concatenate, zip(*parts, strict=True)))
            log_weights = sample.log_mean_weights
            is_inefficient = efficiency(log_weights) <= least_efficiency and not self.batch
            if (count := self._wanted(log_weights)) <= 0 or is_inefficient:
                return sample

    def _wanted(self, log_weights: Floats) -> int:
        """Returns how many more draws the effort calls for."""
        effort, drawn = self.effort, log_weights.size
        shortfall = (error_of(log_weights) / effort.mcse) ** 2
        needed = min(math.ceil(1.2 * drawn * shortfall), effort.most_draws) if shortfall > 1 else 0
        return max(effort.draws, needed) - drawn


def _resampled(sample: Sample, rng: np.random.Generator) -> Floats:
    """Returns so few posterior draws that hardly any comes twice, in no order."""
    weights = softmax(sample.log_mean_weights[: len(sample.points)])
    count = int(np.clip(0.5 / (weights @ weights), 1, _MOST_RESAMPLED))
    ends = weights.cumsum()
    chosen = np.searchsorted(ends, (np.arange(count) + rng.random()) / count * ends[-1])
    return sample.points[rng.permutation(chosen)]
