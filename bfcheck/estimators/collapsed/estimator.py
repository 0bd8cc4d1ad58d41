"""Plans the fits of several models, which share their draws so that their errors cancel."""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from bfcheck.estimators.base import Request
from bfcheck.estimators.careful import ConfiguredBridge
from bfcheck.estimators.collapsed.coverage import is_near
from bfcheck.estimators.collapsed.fitting import LOG_WEIGHTS, CollapsedFit, Effort
from bfcheck.estimators.collapsed.guide import Guide
from bfcheck.estimators.collapsed.weights import are_poor, covariance, evidence_of
from bfcheck.estimators.density import RunFits, Task
from bfcheck.estimators.fitting import Fit, ModelEstimator
from bfcheck.estimators.settings import Goal
from bfcheck.inputs.audit import Candidate
from bfcheck.records.evidence import Evidence

_OBSERVED = Effort(adapts_to=30, draws=3000)
_FEW_EFFECTS, _OBSERVED_IF_SMALL = 100, _OBSERVED._replace(draws=10_000)
"""A small model's draws cost little, and more of them show a rare large weight."""
_GUIDING = _OBSERVED._replace(draws=400)
_ROUGH, _AUDITED = Effort(adapts_to=5, draws=250), Effort(adapts_to=15, draws=500)
_ROUGH_FROM = 0.1
_LARGEST_MCSE = 0.025
"""Of one log evidence, however well the errors of two cancel."""
_MOST_VALUES, _FEWEST_ALLOWED = 20_000_000, 12_000
"""Unless an error was asked for: the most draws times effects, and the draws that all may have."""
_MOST_ADDED = 20_000
"""The draws in one later batch."""


class Collapsed(ConfiguredBridge):
    def fitter(self, candidate: Candidate, request: Request, goal: Goal | None) -> ModelEstimator:
        bridge = ConfiguredBridge("bridge", options=self.options).fitter(candidate, request, goal)
        is_observed = request.purpose == "observed"
        effort = _OBSERVED if is_observed else _AUDITED
        if goal:
            effort = _ROUGH if goal.mcse >= _ROUGH_FROM and not is_observed else effort
            effort = effort._replace(mcse=goal.mcse, most_draws=goal.most_draws * 4)
        checks = is_observed and self.options.cross_check is not False
        return CollapsedFit(effort, bridge, confirms=checks or self.options.modes == "search")

    def method_of(self, evidence: Sequence[Evidence]) -> str:
        return self.method if any(each.weights for each in evidence) else "bridge"

    def fits(self, tasks: Iterable[Task], request: Request, run: RunFits) -> list[Fit]:
        """The model that has the tested effects leads: the second, unless that is a hypothesis."""
        first, *later = tasks = list(tasks)
        leader = later[0] if later and not later[0].is_nested else first
        if request.purpose != "observed":
            (lead,) = run([leader])
            guide = Guide.from_arrays(lead.shared)
            others = run([_changed(each, guide=guide) for each in tasks if each is not leader])
            others.insert(leader.position, lead)
            return others
        # Each draws as many as the others, from the same random numbers.
        guiding = replace(leader.job, estimator=CollapsedFit(_GUIDING, None))
        (lead,) = run([_extra(leader._replace(job=guiding))])
        guide = Guide.from_arrays(lead.shared)
        is_small = lead.evidence.weights and lead.evidence.weights.effects <= _FEW_EFFECTS
        effort = _OBSERVED_IF_SMALL if is_small else _OBSERVED
        fits = run([_changed(each, guide=guide, effort=effort) for each in tasks])
        most_values = sys.maxsize if request.mcse or self.options.mcse else _MOST_VALUES
        return self._sharpened(tasks, fits, most_values, run)

    def _sharpened(
        self, tasks: list[Task], fits: list[Fit], most_values: int, run: RunFits
    ) -> list[Fit]:
        """Adds batches of draws until the log Bayes factors over the first model are precise."""
        batch = 0
        while (count := self._wanted_draws(tasks, fits, most_values)) > 0:
            batch, effort = batch + 1, _OBSERVED._replace(draws=count)
            weighed = {at: Guide.from_arrays(x.shared) for at, x in enumerate(fits) if x.shared}
            more = {"effort": effort, "batch": batch, "confirms": False, "bridge": None}
            added = run([_extra(_changed(tasks[at], guide=x, **more)) for at, x in weighed.items()])
            pooled = {at: _pooled(fits[at], each) for at, each in zip(weighed, added, strict=True)}
            lost = [at for at, each in pooled.items() if not each]
            bridged = dict(zip(lost, run([_bridging(tasks[at]) for at in lost]), strict=True))
            fits = [pooled.get(at) or bridged.get(at) or each for at, each in enumerate(fits)]
        return fits

    def _wanted_draws(self, tasks: list[Task], fits: list[Fit], most_values: int) -> int:
        counts = [0]
        for task, fit in zip(tasks, fits, strict=True):
            if not ((size := fit.evidence.weights) and fit.shared) or fit.evidence.warnings:
                continue
            effort, own = _fitter_of(task).effort, fit.evidence.mcse or 0
            rivals = fits[1:] if fit is fits[0] else fits[:1]
            errors = [self.error_of(fit, x) / math.sqrt(2) if x.shared else own for x in rivals]
            shortfall = max(max(errors, default=own) / effort.mcse, own / _LARGEST_MCSE) ** 2
            if shortfall > 1:
                wanted = max(math.ceil(size.draws * (1.15 * shortfall - 1)), _OBSERVED.draws // 3)
                most = min(effort.most_draws, max(_FEWEST_ALLOWED, most_values // size.effects))
                counts.append(min(wanted, most - size.draws, _MOST_ADDED))
        return max(counts)

    def error_of(self, fit: Fit, reference: Fit) -> float:
        apart = super().error_of(fit, reference)
        if not (fit.shared and reference.shared):
            return apart
        shared = covariance(fit.shared[LOG_WEIGHTS], reference.shared[LOG_WEIGHTS])
        return math.sqrt(max(apart**2 - 2 * shared, 1e-12))


def _fitter_of(task: Task) -> CollapsedFit:
    assert isinstance(task.job.estimator, CollapsedFit)
    return task.job.estimator


def _changed(task: Task, **changes: object) -> Task:
    return task._replace(job=replace(task.job, estimator=replace(_fitter_of(task), **changes)))  # type: ignore[arg-type]


def _extra(task: Task) -> Task:
    """Returns a task that only serves another fit."""
    return task._replace(job=replace(task.job, has_marginals=False), is_optional=True)


def _bridging(task: Task) -> Task:
    bridge = _fitter_of(task).bridge
    assert bridge
    return task._replace(job=replace(task.job, estimator=bridge))


def _pooled(fit: Fit, added: Fit) -> Fit | None:
    """Returns None if the added draws show poor weights, or lead away from the second route."""
    if not (added.shared and fit.evidence.weights):
        return None
    log_weights = np.append(fit.shared[LOG_WEIGHTS], added.shared[LOG_WEIGHTS])
    if are_poor(log_weights):
        return None
    evidence = evidence_of(log_weights, fit.evidence.weights.effects)
    if (check := fit.evidence.cross_check) and not is_near(evidence, check.estimate, check.mcse):
        return None
    evidence = fit.evidence.model_copy(
        update={x: getattr(evidence, x) for x in evidence.model_fields_set}
    )
    return replace(fit, evidence=evidence, shared=fit.shared | {LOG_WEIGHTS: log_weights})
