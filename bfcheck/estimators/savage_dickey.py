"""The estimator `savage_dickey`: what brms's `hypothesis()` gives for a point hypothesis."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats, Variables
from bfcheck.base.errors import InputError
from bfcheck.estimators.base import Estimate, Estimator, Request
from bfcheck.estimators.nuts import Nuts
from bfcheck.estimators.settings import BRMS_SAMPLER, sampler_settings
from bfcheck.evidence.density_ratio import log_density_ratio, usual_log_ratios
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.tested import tested_effects
from bfcheck.models.hypotheses.marginal_prior import NoPriorDraws, prior_draws
from bfcheck.models.hypothesis import Linear
from bfcheck.models.problem import Problem
from bfcheck.parallel.heartbeat import announce
from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import Design
from bfcheck.simulate.seeds import fit_seed
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers

_PRIOR_DRAWS = 40_000


class PointTests(NamedTuple):
    full: int
    """The position of the model that is fitted."""
    zeros: dict[int, Linear]
    """What each other model takes to be 0, if that is one number."""


def point_tests(models: Sequence[Candidate]) -> PointTests:
    """Of two models that were given, one may have one more parameter than the other."""
    zeros = {
        at: each.zeros[0]
        for at, model in enumerate(models)
        if (each := model.hypothesis) and len(each.zeros) == 1
        if not (each.positives or each.outsides)
    }
    if len(models) == 2 and not models[1].hypothesis:
        for at, own in enumerate(effects := tested_effects(models)):
            if len(own) == 1 and not effects[1 - at]:
                return PointTests(at, {1 - at: own[0].form})
    return PointTests(0, zeros)


class SavageDickey(Estimator):
    def prepare(self, workers: Workers, design: Design) -> Estimator:
        models = workers.plan.models
        full, zeros = point_tests(models)
        if others := [x.name for at, x in enumerate(models) if at != full and at not in zeros]:
            why = f"`savage_dickey` tests one equality, and the model {others[0]} is not that"
            fix = 'Give the full model alone, with a hypothesis such as `--hypothesis "b = 0"`.'
            raise InputError(why, workers.plan.audit.file, fix=fix)
        return self

    def estimate(self, session: Session, request: Request) -> Estimate:
        plan = session.plan
        models = [each.given(request.data) for each in plan.models]
        full, zeros = point_tests(models)
        model, seed = models[full], fit_seed(plan.seed, self.method, request.purpose)
        announce(f"fitting {model.name}", model.timeout)
        sampler = sampler_settings(model, BRMS_SAMPLER)
        posterior = Nuts().draws(Problem(model.program, model.data, sampler, seed))
        total, rng = posterior.chains.log_density.size, np.random.default_rng(seed)
        values: dict[int, list[Floats]] = {at: [] for at in zeros}
        for draws in posterior.chains.in_batches(np.arange(total)):
            for at, form in zeros.items():
                values[at].append(form.at(draws))
        log_bf = dict.fromkeys(range(len(models)), 0.0)
        for at, form in zeros.items():
            try:
                prior = _prior_values(model, form, total, rng)
            except NoPriorDraws:
                why = "`savage_dickey` needs draws from the prior of what is tested, and has none"
                fix = "Give it a proper prior, and the same to all that its prior depends on."
                raise InputError(why, model.program.file, fix=fix) from None
            log_bf[at] = log_density_ratio(np.concatenate(values[at]), prior)
        warnings = [f"{model.name}: {why}." for why in posterior.evidence.warnings]
        evidence = [Evidence(estimate=each) for each in log_bf.values()]
        return Estimate(self.method, evidence, is_relative=True, warnings=warnings)


def _prior_values(model: Candidate, form: Linear, count: int, rng: np.random.Generator) -> Floats:
    values, weights = prior_draws(model.program, model.data, form)
    return rng.choice(values, count, p=weights)


def usual_results(
    models: Sequence[Candidate], posteriors: Sequence[Variables]
) -> Iterator[tuple[str, tuple[float, float]]]:
    """Yields the range of the log Bayes factors over the first model that it would give."""
    (full, zeros), rng = point_tests(models), np.random.default_rng(0)
    for at, form in zeros.items():
        with suppress(NoPriorDraws, KeyError):  # No draws are kept of a parameter that is large.
            prior = _prior_values(models[full], form, _PRIOR_DRAWS, rng)
            low, high = usual_log_ratios(form.at(posteriors[full]), prior, rng)
            yield (models[full].name, (-high, -low)) if full else (models[at].name, (low, high))
