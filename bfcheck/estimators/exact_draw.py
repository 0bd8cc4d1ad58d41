"""Tests a finished fit with one more chain, which starts at parameters from the simulator.

The parameters that generated a data set are an exact draw from its posterior. A chain that starts
there and adapts nothing is stationary from its first draw, in every mode. For any other model they
are only a draw from its prior, from which a scout may still find a mode that the fit missed.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats, Variables
from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.posterior import Posterior
from bfcheck.estimators.warm_up import tuning_from_draws
from bfcheck.evidence.exact_draw import compare_with_exact_draws, is_uncovered, log_missed_mass
from bfcheck.evidence.proposal import fit_mixture, fit_proposal
from bfcheck.evidence.ratio import DensityRatio
from bfcheck.models.problem import Problem
from bfcheck.records.evidence import Evidence, ExactDraw
from bfcheck.stan.engines.sampling import Chains, SamplerSettings, Tuning

_EFFECTIVE_DRAWS = 35
_SHORTEST, _LONGEST = 120, 1000
_WARMUP, _SHALLOW = 150, 6
_SCOUT = {"warmup": 30, "draws": 4, "max_treedepth": 5}
_CHAIN = 1 << 30
"""A number that no chain of a fit has, so that the random numbers are new."""


class ChainStart(NamedTuple):
    parameters: Variables
    """All of a model's parameters, as one draw."""
    is_true: bool
    """Whether they generated the data."""


def tested_from(start: ChainStart, posterior: Posterior, problem: Problem) -> Evidence:
    """The evidence stays untested if no chain can start, as when a value rounds to its bound."""
    bound, evidence = posterior.model, posterior.evidence
    if not math.isfinite(evidence.estimate):
        return evidence
    if not posterior.chains.points.shape[2]:
        error = evidence.estimate - bound.log_density(np.zeros((1, 0)))[0]
        exact = ExactDraw(from_chain=1, from_proposal=1).of_other_evidence(error)
        return evidence.model_copy(update={"exact_draw": exact if start.is_true else None})
    rng = np.random.default_rng([problem.seed, _CHAIN])
    sampler = replace(problem.sampler, verbose=False)
    if evidence.weights:  # Its ratio varies so little that a chain need not go far.
        sampler = replace(sampler, max_treedepth=_SHALLOW)
    try:
        if not np.isfinite(point := bound.unconstrain(start.parameters)).all():
            return evidence
        ratio = posterior.ratio() if posterior.ratio else _fitted_ratio(posterior, rng)
        tuned = sampler.tuned(_tuning(posterior, sampler), point, _length(posterior), _CHAIN)

        def has_left(chain: Chains) -> bool:
            return (
                is_uncovered(evidence.estimate, ratio, chain.points, chain.log_density).mean() > 0.5
            )

        chain = bound.sample(tuned if start.is_true else replace(tuned, **_SCOUT))  # type: ignore[arg-type]
        if start.is_true:
            found = compare_with_exact_draws(
                evidence.estimate, ratio, chain.points, chain.log_density, rng
            )
            is_number = math.isfinite(found.from_chain + found.from_proposal)
            evidence = evidence.model_copy(update={"exact_draw": found if is_number else None})
        # The fit's tuning may not suit the new place, so it is mapped by a chain of its own.
        if has_left(chain) and has_left(
            there := _settled(posterior, sampler, chain.points[:, -1], _SHORTEST)
        ):
            mass = log_missed_mass(evidence.estimate, ratio, there.points, rng)
            return evidence.model_copy(update={"log_missed_mass": mass})
    except (FitError, InputError):
        pass
    return evidence


def _length(posterior: Posterior) -> int:
    """It comes from the fit. To choose it by the exact chain itself would bias the result."""
    spacing = posterior.chains.log_density.size / posterior.effective_size
    return int(np.clip(_EFFECTIVE_DRAWS * spacing, _SHORTEST, _LONGEST))


def _settled(posterior: Posterior, sampler: SamplerSettings, start: Floats, draws: int) -> Chains:
    own = replace(sampler, chains=1, warmup=_WARMUP, draws=draws, init=start)
    return posterior.model.sample(replace(own, first_chain=_CHAIN + 1))


def _tuning(posterior: Posterior, sampler: SamplerSettings) -> Tuning:
    """Where NUTS did not make the fit's draws, a chain warms up from one of them."""
    if posterior.chains.tunings:
        return posterior.chains.tunings[0]
    if posterior.evidence.weights:
        return tuning_from_draws(posterior.model, posterior.chains.points[0], sampler)
    return _settled(posterior, sampler, posterior.chains.points[:1, -1], 1).tunings[0]


def _fitted_ratio(posterior: Posterior, rng: np.random.Generator) -> DensityRatio:
    """Takes one normal, or a mixture where that leaves much of the density unexplained."""
    points, values = posterior.chains.points, posterior.chains.log_density

    def spread(ratio: DensityRatio) -> float:
        return float(ratio.at(points, values).std())

    normal = DensityRatio(posterior.model.log_density, fit_proposal(points))
    if spread(normal) > 1 and (mixture := fit_mixture(points, rng)):
        return min(normal, replace(normal, proposal=mixture), key=spread)
    return normal
