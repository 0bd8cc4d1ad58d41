"""The base class of estimators that work from each model's density, one model at a time."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from bfcheck.base.errors import FitError
from bfcheck.base.text import counted
from bfcheck.estimators.base import Estimate, Estimator, Request
from bfcheck.estimators.escalation import Escalation
from bfcheck.estimators.fitting import Fit, FitJob, ModelEstimator
from bfcheck.estimators.posterior import Posterior
from bfcheck.estimators.settings import Goal, audit_settings, observed_settings
from bfcheck.estimators.watching import Watcher
from bfcheck.inputs.audit import Candidate
from bfcheck.models.problem import Problem
from bfcheck.parallel.heartbeat import announce, watched
from bfcheck.parallel.progress import Progress
from bfcheck.parallel.sandbox import WorkerDied
from bfcheck.records.evidence import Evidence
from bfcheck.simulate.seeds import fit_seed
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import PlainWorkers, Workers
from bfcheck.stan.language.data import GIVE_OBSERVED

Outcome = TypeVar("Outcome")

_OBSERVED_SECONDS = 86_400
_PREDICTIVE_DRAWS = 300


class Task(NamedTuple):
    """One fit, with the name of its model and its time limit."""

    name: str
    seconds: float
    job: FitJob
    position: int = 0
    """That of its model among all that are being fitted."""
    is_optional: bool = False
    """Whether the estimator can do without it, if it fails."""
    is_nested: bool = False
    """Whether its model was made from the first one."""


RunFits = Callable[[Sequence[Task]], list[Fit]]
"""Makes fits, side by side where it can."""


class DensityEstimator(Estimator):
    """A subclass writes `estimate_model`, and gets seeds, time limits, escalation and the cache."""

    @abstractmethod
    def estimate_model(self, problem: Problem) -> Posterior:
        """Returns one model's evidence and draws, or raises `FitError`."""

    def continue_model(self, posterior: Posterior, problem: Problem) -> Posterior:
        """Estimates again with the problem's longer chains. It may build on the last attempt."""
        return self.estimate_model(problem)

    def fitter(self, candidate: Candidate, request: Request, goal: Goal | None) -> ModelEstimator:
        """Returns what fits this model. Without a goal, the length of the chains is fixed."""
        return Escalation(self, *goal) if goal else self

    def notes_on(self, candidate: Candidate, evidence: Evidence) -> list[str]:
        """Returns what the user should know about a fit to observed data that has no warning."""
        return []

    def method_of(self, evidence: Sequence[Evidence]) -> str:
        """Names what made these estimates."""
        return self.method

    def tasks(self, models: Sequence[Candidate], request: Request, seed: int) -> Iterator[Task]:
        """Yields each model's first fit. `seed` is the one that all of a command's work shares."""
        purpose = request.purpose
        for at, candidate in enumerate(models):
            model, seconds, kept = candidate.program, candidate.timeout, None
            if isinstance(purpose, int):
                sampler, goal = audit_settings(self.options, candidate, request.mcse)
            else:
                sampler, goal = observed_settings(self.options, candidate, request.mcse)
                kept = _PREDICTIVE_DRAWS
            if purpose == "observed":
                model = model.with_all_constants()
                seconds = candidate.sampler.timeout or _OBSERVED_SECONDS
            elif purpose == "first":
                # So few observations leave a posterior with long tails.
                sampler = replace(sampler, adapt_delta=max(0.95, sampler.adapt_delta))
                seconds *= 10
            own_seed = fit_seed(seed, candidate.name, purpose)
            problem = Problem(model, candidate.data | request.data, sampler, own_seed)
            fitter, start = self.fitter(candidate, request, goal), request.starts.get(at)
            job = FitJob(problem, fitter, kept, start, has_marginals=purpose == "observed")
            yield Task(candidate.name, seconds, job, at, is_nested=bool(candidate.hypothesis))

    def fits(self, tasks: Iterable[Task], request: Request, run: RunFits) -> list[Fit]:
        """Returns each model's fit. A subclass may make several of each, or share their work."""
        return run(list(tasks))

    def estimate(self, session: Session, request: Request) -> Estimate:
        return self._combined(self.fit_here(session.plan.fitted, request, session.plan.seed))

    def fit_here(self, models: Sequence[Candidate], request: Request, seed: int) -> list[Fit]:
        """Fits the models one after another in this process, or raises `FitError`."""

        def fit(task: Task) -> Fit:
            try:
                return _fit(None, request, task)
            except FitError as error:
                return _unless_failed(task, error, may_fail=False)

        return self.fits(self.tasks(models, request, seed), request, lambda x: list(map(fit, x)))

    def estimate_alone(self, workers: Workers, request: Request) -> Estimate:
        plan = workers.plan
        models = plan.models if request.purpose == "observed" else plan.fitted
        if request.purpose == "observed":
            for each in models:
                each.program.conform(each.data | request.data, GIVE_OBSERVED)
        return self.concluded(models, request, self.fit_all(workers, models, request, plan.seed))

    def fit_all(
        self,
        workers: PlainWorkers,
        models: Sequence[Candidate],
        request: Request,
        seed: int,
        *,
        may_fail: bool = False,
        title: str | None = None,
    ) -> list[Fit]:
        """Fits any models side by side, and shows the progress of fits to observed data.

        A fit that fails raises `FitError`, or with `may_fail` gets NaN and a warning.
        """

        def run(tasks: Sequence[Task]) -> list[Fit]:
            watcher.start([each.position for each in tasks])
            outcomes = {}
            for at, outcome in workers.unordered(_fit, tasks, request):
                outcomes[at] = outcome
                if isinstance(outcome, Fit):
                    watcher.finished(tasks[at].position, outcome)
            return [
                workers.result(_unless_failed(task, outcomes[at], may_fail))
                for at, task in enumerate(tasks)
            ]

        progress = workers.progress if request.purpose == "observed" else Progress(quiet=True)
        with progress.share_bar(title or f"Fitting {counted(len(models), 'model')}") as show:
            watcher = Watcher(len(models), self.error_of, show)
            with workers.pool.watching(watcher.hear):
                return self.fits(self.tasks(models, request, seed), request, run)

    def error_of(self, fit: Fit, reference: Fit) -> float:
        """Returns the Monte Carlo error of the log Bayes factor of one fit over another."""
        return math.hypot(fit.evidence.mcse or 0, reference.evidence.mcse or 0)

    def concluded(self, models: Sequence[Candidate], request: Request, fits: list[Fit]) -> Estimate:
        """Returns the estimate for a single data set, with its errors and notes."""
        estimate = self._combined(fits)
        estimate.errors = [
            math.hypot(self.error_of(fit, fits[0]), model.constant_error)
            for model, fit in zip(models, fits, strict=True)
        ]
        for candidate, evidence in zip(models, estimate.evidence, strict=True):
            notes = [*self.notes_on(candidate, evidence), *evidence.notes]
            estimate.notes += [each for each in notes if each not in estimate.notes]
        if request.mcse and (reached := max(estimate.errors[1:])) > request.mcse:
            estimate.warnings.append(_missed_target(estimate, reached, request.mcse))
        return estimate

    def _combined(self, fits: list[Fit]) -> Estimate:
        evidence, draws = [fit.evidence for fit in fits], [fit.draws for fit in fits]
        notes = [note for fit in fits for note in fit.notes]
        marginals = [fit.marginals for fit in fits]
        return Estimate(self.method_of(evidence), evidence, draws, marginals, notes=notes)


def _fit(session: object, request: Request, task: Task) -> Fit:
    name, seconds, job, position, *_ = task
    to_what = " to the first data set" if request.purpose == "first" else ""
    announce(f"fitting {name}{to_what}", seconds)
    if request.progress:
        request.progress.say(f"Fitting {name}")
        return replace(job, problem=job.problem.with_sampler(verbose=True)).fit()
    with watched(position if request.purpose == "observed" else None):
        return job.cached_fit() if request.is_cached else job.fit()


def _unless_failed(task: Task, outcome: Outcome | FitError, may_fail: bool) -> Outcome | Fit:
    if not isinstance(outcome, FitError):
        return outcome
    if may_fail or task.is_optional:
        why = f"the fit failed: {outcome}"
        return Fit(Evidence(estimate=math.nan, own_warnings=[why]), {}, [])
    fix = outcome.fix
    if isinstance(outcome, WorkerDied) and outcome.is_late:
        fix = "Raise `sampler.timeout`, or look for a loop that does not end."
    raise FitError(f"{task.name}: {outcome}", outcome.diagnostics, fix) from None


def _missed_target(estimate: Estimate, reached: float, asked: float) -> str:
    why = f"it would take {(reached / asked) ** 2:,.0f} times as many, past the limit"
    if any(each.warnings for each in estimate.evidence):
        why = "the problems above come first"
    return (
        f"The Monte Carlo error is {reached:.2g}, not the {asked:g} asked for. More draws "
        f"won't help: {why}."
    )
