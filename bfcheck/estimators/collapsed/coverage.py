"""The second route: chains from dispersed starts, whose draws the proposal must cover.

Importance sampling cannot see mass that its proposal misses, and chains know nothing of it.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.estimators.collapsed.other_modes import OtherModes
from bfcheck.estimators.collapsed.proposal import CollapsedProposal
from bfcheck.estimators.collapsed.weights import evidence_of
from bfcheck.estimators.starts import Starts
from bfcheck.estimators.warm_up import tuning_from_draws, warm_up
from bfcheck.evidence.bridge import bridge_between
from bfcheck.models.problem import Problem
from bfcheck.parallel.heartbeat import reached
from bfcheck.records.evidence import CrossCheck, Evidence
from bfcheck.stan.engines import get_engine
from bfcheck.stan.engines.sampling import SamplerSettings

_CHAINS, _WARMUP, _FIRST_CHAIN = 4, 300, 20_000
_LENGTHS = (100, 400, 1600)
"""The draws in each chain. They are longer only while the comparison is too noisy to tell."""
_LARGE, _DEPTH, _DEPTH_IF_LARGE = 100, 8, 6
"""With more parameters, the chains' cost is capped."""
_LARGEST_MCSE, _SMALLEST_GAP, _ERRORS = 0.03, 0.05, 3.5


def confirmed(
    proposal: CollapsedProposal, problem: Problem, log_weights: Floats, draws: Floats
) -> CrossCheck:
    """Raises `FitError` unless the two routes agree.

    `log_weights` are of independent points, and `draws` were picked by their weights.
    """
    starts, first = Starts(problem), evidence_of(log_weights, proposal.model.effects.size)
    ends = []
    for sampler in _attempts(starts, problem, draws):
        for length in _LENGTHS:
            try:
                chains = starts.bound.sample(replace(sampler, draws=length))
            except FitError:
                break
            ends.append(chains.points[:, -1])
            reached(0.7)
            at_draws = proposal.log_weights_at(np.concatenate(chains.points))
            second = bridge_between(at_draws.reshape(_CHAINS, length), log_weights)
            if not is_near(first, second.estimate, error := second.mcse or 0):
                break
            if error <= _LARGEST_MCSE:
                search = OtherModes(proposal, problem, starts, chains, first.estimate)
                if search.are_missed(np.vstack(ends)):
                    raise FitError("its posterior may have another mode")
                return CrossCheck(
                    outcome="agrees", by="chains", estimate=second.estimate, mcse=error
                )
            if error**2 * length > 2 * _LARGEST_MCSE**2 * _LENGTHS[-1]:
                break
    raise FitError("chains did not confirm it")


def is_near(evidence: Evidence, estimate: float | None, mcse: float | None) -> bool:
    allowed = max(_SMALLEST_GAP, _ERRORS * math.hypot(mcse or 0, evidence.mcse or 0))
    return estimate is not None and abs(estimate - evidence.estimate) <= allowed


def _attempts(starts: Starts, problem: Problem, draws: Floats) -> Iterator[SamplerSettings]:
    """A chain from a vague prior may stick in a neck, so others follow that start nearer.

    Where the first ones ended is looked into all the same.
    """
    bound, is_large = starts.bound, starts.dimension > _LARGE
    given, depth = problem.sampler, _DEPTH_IF_LARGE if is_large else _DEPTH
    near = replace(
        given, chains=_CHAINS, warmup=_WARMUP, max_treedepth=depth, first_chain=_FIRST_CHAIN
    )
    points = starts.dispersed(near) if given.init == 2 else None
    samplers = [near] if points is None else [replace(near, init=points), near]
    for sampler in samplers[:1] if is_large else samplers:
        if not get_engine(problem.model.engine).restarts_cheaply:
            yield sampler
        elif ready := warm_up(bound, sampler, is_brief=is_large):
            yield sampler.tuned(ready[1], ready[0], 0, 2 * _FIRST_CHAIN)
        elif not is_large:
            yield sampler
    # Chains take too long to arrive where the data pin hundreds of effects down.
    if is_large and len(draws) >= _CHAINS:
        tuning = tuning_from_draws(bound, draws, near)
        yield near.tuned(tuning, draws[:_CHAINS], 0, 3 * _FIRST_CHAIN)
