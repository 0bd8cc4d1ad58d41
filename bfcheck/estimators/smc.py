"""The estimator `smc`: independent runs of tempered sequential Monte Carlo."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from bfcheck.base.errors import FitError
from bfcheck.estimators.base import Request
from bfcheck.estimators.density import DensityEstimator, RunFits, Task
from bfcheck.estimators.fitting import Fit, FitJob
from bfcheck.estimators.posterior import Posterior
from bfcheck.estimators.refit import REFIT, checked_by
from bfcheck.estimators.starts import Starts
from bfcheck.evidence.smc import Run, Start, Tempering, pool_runs
from bfcheck.inputs.audit import Candidate
from bfcheck.models.problem import Problem
from bfcheck.records.evidence import MCSE_LIMIT, Evidence, Particles
from bfcheck.records.simulation import Design
from bfcheck.simulate.workers import Workers
from bfcheck.stan.engines import get_engine
from bfcheck.stan.engines.sampling import Chains, SamplerSettings

AUDIT_RUNS = Particles(runs=4, particles=100)
AUDIT_MCSE = 0.1
_OBSERVED_RUNS = Particles(runs=8, particles=500)
_OBSERVED_MCSE = 0.03
_GROWTH, _ASKED_GROWTH = 16, 250
"""The largest factor on the particles, to reach a default error and one that was asked for."""
_PILOT_PARTICLES = 200
_MOST_TEMPERATURES = 2000
_MOST_VALUES = 2_000_000
"""The most particles times parameters in a run."""
_KEPT_FOR_RANKS, _KEPT_FOR_PREDICTIONS = 10, 40
"""The draws that are kept of each run."""


class Smc(DensityEstimator):
    def prepare(self, workers: Workers, design: Design) -> "Smc":
        if why := get_engine(workers.plan.audit.spec.engine).why_gradients_are_slow():
            workers.progress.say(f"Sequential Monte Carlo will be slow: {why}.")
        return self

    def estimate_model(self, problem: Problem) -> Posterior:
        """Makes run number `sampler.first_chain`, with `sampler.draws` particles."""
        starts = Starts(problem, problem.sampler.first_chain)
        bound = starts.bound
        particles = min(problem.sampler.draws, _MOST_VALUES // max(1, starts.dimension))
        run = self._run(starts, particles)
        size = Particles(runs=1, particles=particles)
        evidence = Evidence(estimate=run.log_evidence, mcse=run.least_error, particles=size)
        return Posterior(
            evidence, bound, Chains.of_points(run.points, run.values, bound), particles
        )

    def tasks(self, models: Sequence[Candidate], request: Request, seed: int) -> Iterator[Task]:
        """On observed data they are those of the second route, whose problems the runs share."""
        if request.purpose == "observed":
            return REFIT.tasks(models, replace(request, mcse=None), seed)
        return super().tasks(models, request, seed)

    def _run(self, starts: Starts, particles: int) -> Run:
        bound = starts.bound
        if not starts.dimension:
            value = bound.log_density(np.zeros((1, 0)))
            return Run(value[0], 0, np.zeros((particles, 0)), value.repeat(particles))
        try:
            if not (prior := starts.prior_draws()).is_proper:
                raise FitError("it cannot start from an improper or very vague prior")
            start, pilot = Start.like(prior.points), min(particles, _PILOT_PARTICLES)
            tempering = Tempering(start, bound.with_gradient, pilot, _MOST_TEMPERATURES, starts.rng)
            return tempering.run(particles)
        except FitError as error:
            fix = "Use `estimator: bridge`, or give narrower, proper priors."
            raise FitError(f"sequential Monte Carlo failed: {error}", fix=fix) from None

    def fits(self, tasks: Iterable[Task], request: Request, run: RunFits) -> list[Fit]:
        by_model = list(tasks)
        found = self._precise_fits(by_model, request, run)
        if request.purpose != "observed":
            return found
        # All runs can miss the same funnel or narrow mode, and then agree with one another.
        refits = run(by_model)
        return [
            replace(fit, evidence=checked_by(refit.evidence, fit.evidence))
            for fit, refit in zip(found, refits, strict=True)
        ]

    def _precise_fits(self, by_model: list[Task], request: Request, run: RunFits) -> list[Fit]:
        """Repeats each model's runs with more particles until their spread is small enough."""
        is_simulation, asked = isinstance(request.purpose, int), self.options.mcse
        first = AUDIT_RUNS if is_simulation else _OBSERVED_RUNS
        target = asked or AUDIT_MCSE
        if not is_simulation:
            target = (request.mcse or min(_OBSERVED_MCSE, target)) / math.sqrt(2)
        most = first.particles * (_ASKED_GROWTH if request.mcse or asked else _GROWTH)
        kept = _KEPT_FOR_RANKS if is_simulation else _KEPT_FOR_PREDICTIONS
        waiting, found = dict.fromkeys(range(len(by_model)), first.particles), {}
        while waiting:
            attempt = [
                self._one_run(by_model[index], particles, number, kept)
                for index, particles in waiting.items()
                for number in range(first.runs)
            ]
            runs, last, waiting = run(attempt), waiting, {}
            for at, (index, particles) in enumerate(last.items()):
                found[index] = _pooled(runs[at * first.runs : (at + 1) * first.runs])
                shortfall = ((found[index].evidence.mcse or 0) / target) ** 2
                if shortfall > 1 and particles < most:
                    waiting[index] = min(
                        most, math.ceil(particles * np.clip(1.5 * shortfall, 2, 16))
                    )
        return list(found.values())

    def _one_run(self, task: Task, particles: int, number: int, kept: int) -> Task:
        # Each attempt has runs of its own, so that one that was judged is not used again.
        sampler = SamplerSettings(1, 0, particles, first_chain=100 * particles + number)
        problem, start = replace(task.job.problem, sampler=sampler), task.job.start
        return task._replace(job=FitJob(problem, self, kept, None if number else start))


def _pooled(runs: list[Fit]) -> Fit:
    if failed := [each for each in runs if not each.evidence.particles]:
        return failed[0]
    assert runs[0].evidence.particles
    estimates = [each.evidence.estimate for each in runs]
    estimate, mcse = pool_runs(estimates, [each.evidence.mcse or 0 for each in runs])
    warning = f"the runs differ by a Monte Carlo error of {mcse:.2f}"
    if checked := runs[0].evidence.exact_draw:
        checked = checked.of_other_evidence(estimate - estimates[0])
    evidence = runs[0].evidence.model_copy(
        update={
            "exact_draw": checked,
            "estimate": estimate,
            "mcse": mcse,
            "own_warnings": [warning] if mcse > MCSE_LIMIT else [],
            "particles": runs[0].evidence.particles.model_copy(update={"runs": len(runs)}),
        }
    )
    draws = {name: np.concatenate([each.draws[name] for each in runs]) for name in runs[0].draws}
    return replace(runs[0], evidence=evidence, draws=draws)
