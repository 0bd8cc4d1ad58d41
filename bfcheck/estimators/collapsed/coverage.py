"""The second route: chains from dispersed starts, whose draws the proposal must cover.

Importance sampling cannot see mass that its proposal misses, and chains know nothing of it.
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.estimators.collapsed.other_modes import OtherModes
from bfcheck.estimators.collapsed.proposal import CollapsedProposal
from bfcheck.estimators.collapsed.weights import evidence_of
from bfcheck.estimators.starts import Starts
from bfcheck.estimators.warm_up import warm_up
from bfcheck.evidence.bridge import bridge_between
from bfcheck.models.problem import Problem
from bfcheck.parallel.heartbeat import reached
from bfcheck.records.evidence import CrossCheck
from bfcheck.stan.engines.sampling import Chains, SamplerSettings

_CHAINS = {"chains": 4, "warmup": 300, "max_treedepth": 8, "first_chain": 20_000}
_LENGTHS = (100, 400, 1600)
"""The draws in each chain. They are longer only while the comparison is too noisy to tell."""
_LARGEST_MCSE, _SMALLEST_GAP, _ERRORS = 0.03, 0.05, 3.5


def confirmed(proposal: CollapsedProposal, problem: Problem, log_weights: Floats) -> CrossCheck:
    """`log_weights` are of independent draws. Raises `FitError` unless the two routes agree."""
    starts, first = Starts(problem), evidence_of(log_weights, proposal.model.effects.size)
    sampler = replace(problem.sampler, **_CHAINS, draws=_LENGTHS[0])  # type: ignore[arg-type]
    ends: list[Floats] = []

    def compared(settings: SamplerSettings) -> tuple[CrossCheck, Chains]:
        chains = _chains(starts, settings)
        ends.append(chains.points[:, -1])
        reached(0.7)
        at_draws = proposal.log_weights_at(np.concatenate(chains.points))
        second = bridge_between(at_draws.reshape(chains.log_density.shape), log_weights)
        error = second.mcse or 0
        check = CrossCheck(outcome="agrees", by="chains", estimate=second.estimate, mcse=error)
        allowed = max(_SMALLEST_GAP, _ERRORS * math.hypot(error, first.mcse or 0))
        if error > _LARGEST_MCSE:
            return check.model_copy(update={"outcome": "too noisy"}), chains
        if abs(second.estimate - first.estimate) > allowed:
            return check.model_copy(update={"outcome": "disagrees"}), chains
        return check, chains

    found = None
    if sampler.init == 2 and (points := starts.dispersed(sampler)) is not None:
        with suppress(FitError):
            found = compared(replace(sampler, init=points))
    # A chain from a vague prior may be stuck in a neck. Where it ended is looked into below.
    if not found or found[0].outcome != "agrees":
        for draws in _LENGTHS:
            found = compared(replace(sampler, draws=draws))
            is_hopeless = (found[0].mcse or 0) ** 2 * draws > 4 * _LARGEST_MCSE**2 * _LENGTHS[-1]
            if found[0].outcome != "too noisy" or is_hopeless:
                break
    assert found
    check, chains = found
    if check.outcome != "agrees":
        raise FitError("chains did not confirm it")
    if OtherModes(proposal, problem, starts, chains, first.estimate).are_missed(np.vstack(ends)):
        raise FitError("its posterior may have another mode")
    return check


def _chains(starts: Starts, sampler: SamplerSettings) -> Chains:
    """Runs NUTS after a warm-up from gradients, or after Stan's if that does not settle."""
    with suppress(FitError):
        if ready := warm_up(starts.bound, sampler):
            points, tuning = ready
            sampler = sampler.tuned(tuning, points, sampler.draws, sampler.first_chain + 2000)
    return starts.bound.sample(sampler)
