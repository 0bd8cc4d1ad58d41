"""A second opinion on bridge sampling, from a few cheap runs of sequential Monte Carlo (SMC)."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.estimators.posterior import Posterior
from bfcheck.estimators.starts import Starts
from bfcheck.evidence.smc import Start, Tempering, pool_runs
from bfcheck.records.evidence import CrossCheck

_MOST_TEMPERATURES = 150
_SMALLEST_GAP = 0.1
_LARGEST_MCSE = 0.5
_LAG = 0.3
"""How far, in SDs of the log density, the particles may lie below the posterior draws."""


class Effort(NamedTuple):
    runs: int
    particles: int
    scouts: int
    """How many chains a search for modes may start from the particles in vain."""
    errors: float
    """The gap between the two estimates, in standard errors, that counts as a disagreement."""


EFFORTS = Effort(4, 40, 4, 3), Effort(8, 150, 32, 4)
"""The second is spent only on a disagreement, so that chance alone raises no alarm."""


class Opinion(NamedTuple):
    estimate: float
    mcse: float
    points: Floats
    values: Floats


def second_opinion(starts: Starts, effort: Effort) -> Opinion:
    """Raises `FitError` with the reason if SMC cannot run."""
    start, gradient = Start.like(starts.prior_draws().points), starts.bound.with_gradient
    tempering = Tempering(start, gradient, effort.particles, _MOST_TEMPERATURES, starts.rng)
    runs = [tempering.run(effort.particles) for _ in range(effort.runs)]
    estimates, errors, points, values = zip(*runs, strict=True)
    return Opinion(*pool_runs(estimates, errors), np.concatenate(points), np.concatenate(values))


def compare(
    posterior: Posterior, opinion: Opinion, effort: Effort, least: Callable[[], float]
) -> CrossCheck:
    """`least` gives an estimate by importance sampling, which is seldom much too high."""
    evidence = posterior.evidence
    gap, error = opinion.estimate - evidence.estimate, math.hypot(opinion.mcse, evidence.mcse or 0)
    check = partial(CrossCheck, estimate=opinion.estimate, mcse=opinion.mcse)
    allowed = max(_SMALLEST_GAP, effort.errors * error)
    # SMC errs low when it does not reach what the chains have found. It seldom errs far high.
    if gap < -allowed and _has_fallen_short(posterior, opinion, least):
        return check(outcome="too noisy", why="its particles did not reach all of the posterior")
    if opinion.mcse > _LARGEST_MCSE and gap < allowed:
        return check(outcome="too noisy", why="its runs differ too much")
    return check(outcome="disagrees" if abs(gap) > allowed else "agrees")


def _has_fallen_short(posterior: Posterior, opinion: Opinion, least: Callable[[], float]) -> bool:
    """Whether the particles lie too low to be posterior draws, or a third method outvotes them."""
    values, gap = posterior.chains.log_density, posterior.evidence.estimate - opinion.estimate
    lag = values.mean() - opinion.values.mean()
    is_lagging = lag > _LAG * values.std() and gap < lag + values.std() + 4 * opinion.mcse
    return is_lagging or least() > opinion.estimate + gap / 2
