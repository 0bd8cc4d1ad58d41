"""The second route: chains from dispersed starts, whose draws the proposal must cover.

Importance sampling cannot see mass that its proposal misses, and chains know nothing of it.
"""

import math
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.estimators.collapsed.proposal import CollapsedProposal
from bfcheck.estimators.collapsed.weights import error_of
from bfcheck.estimators.modes.symmetries import images, possible_moves
from bfcheck.estimators.starts import Starts
from bfcheck.estimators.warm_up import warm_up
from bfcheck.evidence.bridge import bridge_between
from bfcheck.models.problem import Problem
from bfcheck.parallel.heartbeat import reached
from bfcheck.records.evidence import CrossCheck
from bfcheck.stan.engines.sampling import Chains, SamplerSettings

_CHAINS, _WARMUP, _DEPTH = 4, 300, 8
_LENGTHS = (100, 400, 1600)
"""The draws in each chain. They are longer only while the comparison is too noisy to tell."""
_LARGEST_MCSE, _SMALLEST_GAP, _ERRORS = 0.03, 0.05, 3.5
_SCOUT = {"chains": 1, "warmup": 40, "draws": 4, "max_treedepth": 5, "verbose": False}
_FOLLOWER = {"chains": 1, "warmup": 60, "draws": 30, "max_treedepth": 6, "verbose": False}
_MOST_FOLLOWED = 6
_FEWEST_SCOUTS, _MOST_SCOUTS, _SCOUTED_EFFECTS = 8, 48, 3000
_UNCOVERED = 6.0
"""The log of a weight over the mean, at which the proposal has all but missed a point."""
_FIRST_CHAIN = 20_000


def confirmed(proposal: CollapsedProposal, problem: Problem, log_weights: Floats) -> CrossCheck:
    """`log_weights` are of independent draws. Raises `FitError` unless the two routes agree."""
    starts, sampler = Starts(problem), problem.sampler
    sampler = replace(
        sampler, chains=_CHAINS, warmup=_WARMUP, max_treedepth=_DEPTH, first_chain=_FIRST_CHAIN
    )
    estimate = float(np.logaddexp.reduce(log_weights)) - math.log(log_weights.size)
    for draws in _LENGTHS:
        chains = _dispersed_chains(starts, replace(sampler, draws=draws))
        reached(0.7)
        at_draws = proposal.log_weights_at(np.concatenate(chains.points))
        second = bridge_between(at_draws.reshape(_CHAINS, draws), log_weights)
        error = second.mcse or 0
        if abs(second.estimate - estimate) > max(
            _SMALLEST_GAP, _ERRORS * math.hypot(error, error_of(log_weights))
        ):
            raise FitError("chains went where its proposal does not")
        if error <= _LARGEST_MCSE:
            others = np.vstack(
                [
                    _scouts(starts, problem, chains),
                    _images(starts, problem, chains, set(proposal.model.effects.variables)),
                ]
            )
            if _is_any_missed(proposal, problem, others, chains, estimate):
                raise FitError("its posterior may have another mode")
            return CrossCheck(outcome="agrees", by="chains", estimate=second.estimate, mcse=error)
        if error**2 * draws > 2 * _LARGEST_MCSE**2 * _LENGTHS[-1]:
            break
    raise FitError("chains mixed too slowly to confirm it")


def _dispersed_chains(starts: Starts, sampler: SamplerSettings) -> Chains:
    """A start from a vague prior may be one that no chain can leave."""
    if sampler.init == 2 and (points := starts.dispersed(sampler)) is not None:
        with suppress(FitError):
            return _chains(starts, replace(sampler, init=points))
    return _chains(starts, sampler)


def _chains(starts: Starts, sampler: SamplerSettings) -> Chains:
    """Runs NUTS after a warm-up from gradients, or after Stan's if that does not settle."""
    with suppress(FitError):
        if ready := warm_up(starts.bound, sampler):
            points, tuning = ready
            sampler = sampler.tuned(tuning, points, sampler.draws, sampler.first_chain + 2000)
    return starts.bound.sample(sampler)


def _scouts(starts: Starts, problem: Problem, chains: Chains) -> Floats:
    """Returns the ends of many short chains. A large model, whose chains cost most, has fewest."""
    count = np.clip(_SCOUTED_EFFECTS // starts.dimension, _FEWEST_SCOUTS, _MOST_SCOUTS)
    variances = np.concatenate(chains.points).var(axis=0) + 1e-300
    settings = replace(problem.sampler, **_SCOUT, metric="diag_e", inverse_metric=variances)  # type: ignore[arg-type]
    ends: list[Floats] = [np.empty((0, starts.dimension))]
    for number, start in enumerate(starts.varied(int(count)), 2 * _FIRST_CHAIN):
        with suppress(FitError):
            own = replace(settings, init=start[np.newaxis], first_chain=number)
            ends.append(starts.bound.sample(own).points[:, -1])
    return np.vstack(ends)


def _images(starts: Starts, problem: Problem, chains: Chains, effects: set[str]) -> Floats:
    """Returns a draw with signs or labels changed in many ways, each of some hyperparameter."""
    variables = starts.bound.variables(chains.points[:1, -1])
    draw = {name: each for name, each in variables.items() if name in problem.model.parameters}
    kinds = problem.model.parameters
    movable = {x: each for x, each in draw.items() if not re.search("corr|cov", kinds[x])}
    moves = [x for x in possible_moves(movable) if not effects >= {name for name, _ in x.axes}]
    points = images(starts.bound, draw, moves)[:, 0]
    return points[np.isfinite(points).all(axis=1)]


def _is_any_missed(
    proposal: CollapsedProposal,
    problem: Problem,
    points: Floats,
    chains: Chains,
    log_evidence: float,
) -> bool:
    """Whether a chain from any of the points stays where the proposal has next to no density."""
    heights = proposal.heights_at(np.concatenate(chains.points[:, ::4]))
    low, middle = np.quantile(heights, [0.05, 0.5])

    def excess(rows: Floats) -> Floats:
        """Only a point that stands nearly as high as the chains' draws can have any mass near."""
        is_high, found = proposal.heights_at(rows) > 3 * low - 2 * middle, np.zeros(len(rows))
        found[is_high] = proposal.log_weights_at(rows[is_high]) - log_evidence
        return found

    suspicion = excess(points)
    for number, at in enumerate(np.argsort(-suspicion)[:_MOST_FOLLOWED], 3 * _FIRST_CHAIN):
        if suspicion[at] > _UNCOVERED:
            own = replace(problem.sampler, **_FOLLOWER, init=points[[at]], first_chain=number)  # type: ignore[arg-type]
            with suppress(FitError):
                if np.median(excess(proposal.model.bound.sample(own).points[0])) > _UNCOVERED:
                    return True
    return False
