"""The base class of estimators that work from each model's density, one model at a time."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from bfcheck.base.errors import FitError
from bfcheck.base.text import counted
from bfcheck.estimators.base import Estimate, Estimator, Request
from bfcheck.estimators.fitting import Fit, FitSettings, cached_fit, fit_model
from bfcheck.estimators.posterior import Posterior
from bfcheck.estimators.settings import audit_settings, observed_settings
from bfcheck.inputs.audit import Audit, Candidate
from bfcheck.models.base import Model
from bfcheck.parallel.heartbeat import announce
from bfcheck.parallel.sandbox import WorkerDied
from bfcheck.records.evidence import Evidence
from bfcheck.simulate.seeds import fit_seed
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.stan.engines.sampling import SamplerSettings
from bfcheck.stan.language.data import GIVE_OBSERVED

_OBSERVED_SECONDS = 86_400


class Task(NamedTuple):
    """One fit of one of the audit's models."""

    model: int
    settings: FitSettings


class DensityEstimator(Estimator):
    """A subclass writes `estimate_model`, and gets seeds, time limits, escalation and the cache."""

    @abstractmethod
    def estimate_model(
        self, model: Model, data: Mapping[str, Any], sampler: SamplerSettings, seed: int
    ) -> Posterior:
        """Returns one model's evidence and draws, or raises `FitError`."""

    def continue_model(
        self,
        posterior: Posterior,
        model: Model,
        data: Mapping[str, Any],
        sampler: SamplerSettings,
        seed: int,
    ) -> Posterior:
        """Estimates again with the more draws of `sampler`. It may build on the last attempt."""
        return self.estimate_model(model, data, sampler, seed)

    def fit_settings(self, audit: Audit, candidate: Candidate, request: Request) -> FitSettings:
        if isinstance(request.purpose, int):
            return audit_settings(audit, candidate, self, request.mcse)
        settings = observed_settings(audit, candidate, self, request.mcse)
        if request.purpose == "first":
            # So few observations leave a posterior with long tails.
            careful = replace(settings.sampler, adapt_delta=max(0.95, settings.sampler.adapt_delta))
            settings = replace(settings, sampler=careful)
        return settings

    def notes_on(self, candidate: Candidate, evidence: Evidence) -> list[str]:
        """Returns what the user should know about a fit to observed data that has no warning."""
        return []

    def fits(
        self, audit: Audit, request: Request, run: Callable[[Sequence[Task]], list[Fit]]
    ) -> list[Fit]:
        """Returns each model's fit. `run` makes fits, side by side where it can."""
        settings = (self.fit_settings(audit, candidate, request) for candidate in audit.models)
        return run(
            [
                Task(at, replace(each, start=request.starts.get(at)))
                for at, each in enumerate(settings)
            ]
        )

    def estimate(self, session: Session, request: Request) -> Estimate:
        def run(tasks: Sequence[Task]) -> list[Fit]:
            return [self._fit(session, request, task) for task in tasks]

        return self._combined(self.fits(session.audit, request, run))

    def estimate_alone(self, workers: Workers, request: Request) -> Estimate:
        audit = workers.audit
        if request.purpose == "observed":
            for candidate, model in zip(audit.models, audit.stan_models, strict=True):
                model.conform(candidate.data | request.data, GIVE_OBSERVED)
            workers.progress.say(f"Fitting {counted(len(audit.models), 'model')}.")

        def run(tasks: Sequence[Task]) -> list[Fit]:
            outcomes = workers.outcomes(self._fit, tasks, request)
            for task, outcome in zip(tasks, outcomes, strict=True):
                if isinstance(outcome, WorkerDied):
                    raise FitError(f"{audit.names[task.model]}: {outcome}")
                if isinstance(outcome, FitError):
                    raise outcome
            return [workers.result(outcome) for outcome in outcomes]

        return self.concluded(audit, request, self.fits(audit, request, run))

    def fit_each(self, workers: Workers, request: Request) -> list[Fit]:
        """Fits all models side by side. A fit that fails gets an evidence of NaN, and a warning."""

        def run(tasks: Sequence[Task]) -> list[Fit]:
            fits = {}
            with workers.progress.bar(f"{workers.audit.name}: fits", len(tasks)) as advance:
                for at, outcome in workers.unordered(self._fit, tasks, request):
                    if isinstance(outcome, FitError):
                        why = str(outcome).removeprefix(f"{workers.audit.names[tasks[at].model]}: ")
                        failed = Evidence(
                            estimate=math.nan, own_warnings=[f"the fit failed: {why}"]
                        )
                        outcome = Fit(failed, {}, [])
                    fits[at] = workers.result(outcome)
                    advance(1)
            return [fits[at] for at in range(len(tasks))]

        return self.fits(workers.audit, request, run)

    def concluded(self, audit: Audit, request: Request, fits: list[Fit]) -> Estimate:
        """Returns the estimate for a single data set, with its errors and notes."""
        estimate = self._combined(fits)
        for candidate, evidence in zip(audit.models, estimate.evidence, strict=True):
            estimate.errors.append(math.hypot(evidence.mcse or 0, estimate.evidence[0].mcse or 0))
            notes = [*self.notes_on(candidate, evidence), *evidence.notes]
            estimate.notes += [each for each in notes if each not in estimate.notes]
        if request.mcse and (reached := max(estimate.errors[1:])) > request.mcse:
            estimate.warnings.append(_missed_target(estimate, reached, request.mcse))
        return estimate

    def _combined(self, fits: list[Fit]) -> Estimate:
        evidence, draws = [fit.evidence for fit in fits], [fit.draws for fit in fits]
        notes = [note for fit in fits for note in fit.notes]
        return Estimate(self.method, evidence, draws, notes=notes)

    def _fit(self, session: Session, request: Request, task: Task) -> Fit:
        (index, settings), audit = task, session.audit
        candidate, model = audit.models[index], audit.densities[index]
        doing, seconds = f"fitting {candidate.name}", candidate.timeout
        if request.purpose == "observed":
            model = audit.stan_models[index].with_all_constants()
            seconds = candidate.sampler.timeout or _OBSERVED_SECONDS
        elif request.purpose == "first":
            doing, seconds = f"{doing} to the first data set", 10 * seconds
        data = candidate.data | request.data
        seed = fit_seed(audit.spec.seed, candidate.name, request.purpose)
        announce(doing, seconds)
        try:
            if not request.progress:
                return (cached_fit if request.is_cached else fit_model)(model, data, settings, seed)
            request.progress.say(f"Fitting {candidate.name}")
            verbose = replace(settings, sampler=replace(settings.sampler, verbose=True))
            return fit_model(model, data, verbose, seed)
        except FitError as error:
            raise FitError(f"{candidate.name}: {error}", error.diagnostics) from None


def _missed_target(estimate: Estimate, reached: float, asked: float) -> str:
    why = f"it would take {(reached / asked) ** 2:,.0f} times as many, past the limit"
    if any(each.warnings for each in estimate.evidence):
        why = "the problems above come first"
    return (
        f"The Monte Carlo error is {reached:.2g}, not the {asked:g} asked for. More draws "
        f"won't help: {why}."
    )
