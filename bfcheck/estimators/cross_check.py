"""A second route to an evidence, which does not trust the chains to have gone everywhere."""

import math
from collections.abc import Iterator

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.estimators.posterior import Posterior
from bfcheck.estimators.starts import Starts
from bfcheck.evidence.heavy_fit import HeavyFit
from bfcheck.evidence.importance import log_mean_weight
from bfcheck.evidence.necks import first_neck
from bfcheck.evidence.proposal import MixtureProposal, Proposal, fit_proposal
from bfcheck.evidence.ratio import DensityRatio
from bfcheck.evidence.smc import Tempering, pool_runs
from bfcheck.records.evidence import ROUTES, CrossCheck, Evidence, Route

MATTERS = 0.1
"""The smallest error in a log evidence that matters, unless its own Monte Carlo error is large."""
_ALWAYS_MATTERS = 0.3
_REACHABLE_MCSE = MATTERS / 3
_BATCH, _FIRST_BATCHES, _MOST_BATCHES = 4000, 4, 64
_PARTICLES, _FIRST_RUNS, _MOST_TEMPERATURES = 200, 6, 60
_MOST_GRADIENTS = 3_000_000
_WALKED_MODES = 4


def compare(evidence: Evidence, estimate: float, mcse: float, by: Route) -> CrossCheck:
    """They agree only if the second estimate rules out an error that matters in the first."""
    own, gap = evidence.mcse or 0, abs(estimate - evidence.estimate)
    allowed = max(MATTERS, min(4 * own, _ALWAYS_MATTERS))
    check = CrossCheck(outcome="agrees", by=by, estimate=estimate, mcse=mcse)
    if gap + 2 * mcse <= allowed and 3 * mcse <= allowed:
        return check
    if gap > max(MATTERS, 4 * math.hypot(own, mcse)):
        return check.model_copy(update={"outcome": "disagrees"})
    why = f"a gap of {gap:.2f} ± {mcse:.2f} to {ROUTES[by]} leaves an error of {allowed:.2g} open"
    return check.model_copy(update={"outcome": "too noisy", "why": why})


def confirm(posterior: Posterior, starts: Starts) -> CrossCheck:
    """Looks into any funnel's neck, and then integrates afresh from a heavy-tailed fit."""
    ratio = posterior.ratio and posterior.ratio()
    assert isinstance(ratio, DensityRatio)
    evidence, proposal = posterior.evidence, ratio.proposal
    if found := _in_a_neck(posterior, proposal, starts):
        return found
    start = HeavyFit(proposal)
    # Weights alone err low where the fit is poor, so only their agreement counts.
    for check in _weighed(evidence, start, starts):
        if check.outcome == "agrees":
            return check
    try:
        return _annealed(evidence, start, starts)
    except FitError as error:
        return CrossCheck(outcome="not run", why=f"sequential Monte Carlo failed: {error}")


def _in_a_neck(
    posterior: Posterior, proposal: Proposal | MixtureProposal, starts: Starts
) -> CrossCheck | None:
    evidence, points, bound = posterior.evidence, posterior.chains.points, starts.bound
    normals = [fit_proposal(points)]
    if evidence.modes and evidence.modes.count > 1 and isinstance(proposal, MixtureProposal):
        normals = [proposal.components[at] for at in np.argsort(-proposal.weights)[:_WALKED_MODES]]
    draws = np.concatenate(points)
    for normal in normals:
        if neck := first_neck(draws, normal, evidence.estimate, bound.with_gradient, starts.rng):
            name, side = bound.coordinates()[neck.coordinate], "small" if neck.is_below else "large"
            why = (
                f"about {neck.missed / (1 + neck.missed):.0%} of the evidence lies in a funnel's "
                f"neck, at {side} values of `{name}`, which the chains did not enter"
            )
            estimate = evidence.estimate + math.log1p(neck.missed)
            return CrossCheck(outcome="disagrees", by="neck", estimate=estimate, why=why)
    return None


def _weighed(evidence: Evidence, start: HeavyFit, starts: Starts) -> Iterator[CrossCheck]:
    """Yields the check by importance sampling with more and more points, while that can tell."""
    ratios, batches = list[Floats](), _FIRST_BATCHES
    while batches <= _MOST_BATCHES:
        while len(ratios) < batches:
            points = start.draw(_BATCH, starts.rng)
            ratios.append(starts.bound.log_density(points) - start.log_density(points))
        estimate, mcse = log_mean_weight(np.concatenate(ratios))
        yield compare(evidence, estimate, mcse, "importance")
        if mcse * math.sqrt(batches / _MOST_BATCHES) > _REACHABLE_MCSE:
            return
        batches *= 4


def _annealed(evidence: Evidence, start: HeavyFit, starts: Starts) -> CrossCheck:
    """Adds runs of sequential Monte Carlo until they decide, or show that they never would."""
    gradient, scale = starts.bound.with_gradient, start.largest.scale.T
    tempering = Tempering(start, gradient, _PARTICLES, _MOST_TEMPERATURES, starts.rng, scale)
    most = max(_FIRST_RUNS, _MOST_GRADIENTS // (_PARTICLES * tempering.gradients_per_particle))
    estimates, errors, count = list[float](), list[float](), _FIRST_RUNS
    while True:
        while len(estimates) < count:
            run = tempering.run(_PARTICLES)
            estimates.append(run.log_evidence)
            errors.append(run.least_error)
        estimate, mcse = pool_runs(estimates, errors)
        check = compare(evidence, estimate, mcse, "smc")
        is_hopeless = mcse * math.sqrt(count / most) > 1.5 * _REACHABLE_MCSE
        # The error from so few runs is itself too uncertain for an alarm.
        is_clear = check.outcome == "disagrees" and count > 2 * _FIRST_RUNS
        if check.outcome == "agrees" or is_clear or is_hopeless or count == most:
            return check
        count = min(most, 2 * count)
