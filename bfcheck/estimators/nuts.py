"""Posterior draws by NUTS, for bridge sampling and for estimators that make no draws."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bfcheck.base import limits
from bfcheck.base.errors import FitError
from bfcheck.estimators.density import DensityEstimator
from bfcheck.estimators.posterior import Posterior
from bfcheck.estimators.warm_up import warm_up
from bfcheck.evidence.bridge import diagnose
from bfcheck.inputs.audit import Candidate
from bfcheck.models.problem import Problem
from bfcheck.parallel.heartbeat import part
from bfcheck.records.evidence import Evidence
from bfcheck.stan.engines import get_engine
from bfcheck.stan.engines.sampling import BoundModel, Chains, SamplerSettings

_FIRST_TUNED_CHAIN = 1000
_HOPELESS_RHAT = 1.1
_SHORT_STEPS = 0.95


@dataclass(frozen=True)
class Nuts(DensityEstimator):
    """Gives draws and their diagnostics. The evidence itself is left as NaN."""

    method: str = "nuts"

    def estimate_model(self, problem: Problem) -> Posterior:
        return self.draws(problem)

    def continue_model(self, posterior: Posterior, problem: Problem) -> Posterior:
        if not get_engine(problem.model.engine).restarts_cheaply:
            return self.draws(problem)
        bound = posterior.model
        return _diagnosed(bound, _lengthened(bound, posterior.chains, problem.sampler))

    def draws(self, problem: Problem) -> Posterior:
        bound, sampler = problem.bind(), problem.sampler
        if sampler.quick_draws and (dimension := len(bound.coordinates())):
            sampler.refuse_past_limits(dimension, problem.model.file)
            if ready := warm_up(bound, sampler):
                starts, tuning = ready
                tuned = sampler.tuned(tuning, starts, sampler.quick_draws, _FIRST_TUNED_CHAIN)
                posterior = _diagnosed(bound, bound.sample(tuned))
                if not _is_badly_tuned(posterior):
                    return posterior
                # The chains stay where they are, so that no mode that was seen is lost.
                sampler = replace(sampler, init=posterior.chains.points[:, -1])
                if posterior.chains.divergences:
                    # They would stay in a funnel's mouth, often with too few divergences to warn.
                    sampler = replace(sampler, adapt_delta=max(sampler.adapt_delta, _SHORT_STEPS))
        return _diagnosed(bound, bound.sample(sampler))

    def notes_on(self, candidate: Candidate, evidence: Evidence) -> list[str]:
        name, init = candidate.name, candidate.sampler.init
        if evidence.modes:
            return []
        if init == 0 or (isinstance(init, list) and len(init) == 1):
            return [f"The chains of {name} share one start, so R-hat cannot reveal another mode."]
        if evidence.diagnostics and evidence.diagnostics.chains == 1:
            return [f"{name} has one chain, so R-hat cannot reveal another mode."]
        return []


def _is_badly_tuned(posterior: Posterior) -> bool:
    fit = posterior.evidence.diagnostics
    assert fit
    return fit.divergences > 0 or fit.rhat > _HOPELESS_RHAT


def _diagnosed(bound: BoundModel, chains: Chains) -> Posterior:
    diagnostics, effective_size = diagnose(
        chains.points, chains.log_density, chains.divergences, chains.treedepth_hits
    )
    # The bridge takes the draws' densities from the sampler and the rest from `log_density`.
    recomputed = bound.log_density(chains.points[:, -1])
    if not np.allclose(recomputed, chains.log_density[:, -1], rtol=1e-8, atol=1e-6):
        raise FitError(
            "the sampler and the density disagree at the same point; check `bfcheck doctor`"
        )
    evidence = Evidence(estimate=math.nan, diagnostics=diagnostics)
    return Posterior(evidence, bound, chains, effective_size)


def _lengthened(bound: BoundModel, chains: Chains, sampler: SamplerSettings) -> Chains:
    """Takes each chain up at its last draw, until it has `sampler.draws`."""
    _, draws, dimension = chains.points.shape
    first = _FIRST_TUNED_CHAIN + draws * limits.CHAINS  # Random numbers that no stretch has used.
    added = []
    for at, (tuning, own) in enumerate(zip(chains.tunings, chains.points, strict=True)):
        settings = sampler.tuned(tuning, own[-1:], sampler.draws - draws, first + at)
        with part(at / len(chains.points), (at + 1) / len(chains.points)):
            added.append(bound.sample(replace(settings, reports=True)))
    points = np.hstack([chains.points, np.vstack([each.points for each in added])])
    return Chains(
        points,
        np.hstack([chains.log_density, np.vstack([each.log_density for each in added])]),
        sum(each.divergences for each in (chains, *added)),
        sum(each.treedepth_hits for each in (chains, *added)),
        lambda positions: bound.variables(points.reshape(-1, dimension)[positions]),
        chains.tunings,
    )
