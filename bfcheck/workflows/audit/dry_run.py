"""A short simulation from each model before the run, so that bad input is reported in seconds."""

from dataclasses import dataclass, replace

import numpy as np

from bfcheck.base.arrays import Variables
from bfcheck.base.errors import FatalInputError, FitError, InputError, suggest
from bfcheck.estimators.base import Request
from bfcheck.estimators.fitting import Fit, FitJob
from bfcheck.estimators.nuts import Nuts
from bfcheck.estimators.register import get_estimator
from bfcheck.estimators.settings import AUDIT_SAMPLER, sampler_settings
from bfcheck.inputs.hooks import Hook
from bfcheck.inputs.reads import recording_reads
from bfcheck.models.problem import Problem
from bfcheck.parallel.heartbeat import announce
from bfcheck.parallel.pool import Failed
from bfcheck.parallel.sandbox import WorkerDied
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.simulate.base import Draw
from bfcheck.simulate.observe import ObserveSimulator
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.seeds import hook_stream
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.workflows.audit.ranking import derived_quantities, rank_true_values, without_density

_ATTEMPTS = 6
"""A fault that only some data sets meet is a failed simulation, not bad input."""
_ATTEMPTS_AFTER_A_HANG = 3
_REJECTIONS = 10_000
_FITTING_SECONDS = 60


@dataclass(frozen=True)
class DryRun:
    draw: Draw
    tested: list[str]
    """The variables that the simulator gives and the model has, so that they can be ranked."""
    notes: list[str]
    reads: set[str]
    """The user's files that the hooks opened."""
    attempt: int
    evidence: list[float]
    """What the estimator gave, if it is the user's own code."""


def dry_runs(workers: Workers, *, fitting: bool = True) -> list[DryRun]:
    """Returns one dry run for each model. Without `fitting`, it only simulates data."""
    workers.check_models()
    finished: dict[int, DryRun] = {}
    first_errors: dict[int, Failed] = {}
    for attempt in range(_ATTEMPTS):
        waiting = [model for model in range(len(workers.plan.models)) if model not in finished]
        outcomes = workers.local.outcomes(_dry_run, waiting, fitting, attempt)
        for model, outcome in zip(waiting, outcomes, strict=True):
            if isinstance(outcome, DryRun):
                finished[model] = outcome
                continue
            first_errors.setdefault(model, outcome)
            has_hung = isinstance(outcome, WorkerDied) and outcome.was_stopped
            allowed = _ATTEMPTS_AFTER_A_HANG if has_hung else _ATTEMPTS
            if isinstance(outcome, FatalInputError) or attempt + 1 >= allowed:
                raise workers.input_error(first_errors[model])
    return [finished[model] for model in sorted(finished)]


def repeat_dry_run(workers: Workers, run: DryRun) -> DryRun | Failed:
    return workers.outcomes(_dry_run, [run.draw.model], True, run.attempt)[0]


def _dry_run(session: Session, fitting: bool, attempt: int, true_model: int) -> DryRun:
    plan = session.plan
    with recording_reads(plan.audit.folder, session.reads):
        rng = hook_stream(plan.seed, "trial", true_model, attempt)
        draw = session.mixture(rng).accepted(true_model, _REJECTIONS)
        for candidate in plan.models:
            if candidate.stan:
                candidate.stan.conform(candidate.data | draw.generated)
        if isinstance(session.simulator, ObserveSimulator):
            session.simulator.check_prior_ignores(draw)
        tested, notes = _try_every_step(session, draw) if fitting else ([], [])
        evidence = []
        if fitting and plan.estimator.is_users_code:
            estimator = get_estimator(plan.estimator)
            estimate = estimator.estimate(session, Request(draw.generated, attempt))
            evidence = [each.estimate for each in estimate.evidence]
    return DryRun(draw, tested, notes, set(session.reads), attempt, evidence)


def _try_every_step(session: Session, draw: Draw) -> tuple[list[str], list[str]]:
    """Fits briefly and calls the optional hooks. Returns the variables to rank, and notes."""
    plan, spec, count = session.plan, session.plan.audit.spec, len(session.plan.models)
    posteriors: list[Variables] = []
    tested: list[str] = []
    notes: list[str] = []
    if plan.stan_models:
        # The true model comes first, so that the workers compile different programs side by side.
        fits = {at: _short_fit(plan, draw, at) for at in np.roll(range(count), -draw.model)}
        posteriors = [fits[at].draws for at in range(count)]
        tested, notes = _testable(plan, draw, fits[draw.model])
    elif draw.parameters:
        notes.append(
            "The simulator's parameters are not rank-tested, since no Stan program gives a "
            "posterior."
        )
    if spec.summaries:
        session.hook(spec.summaries)(plan.shared_data | draw.generated)
    by_model = [tested if at == draw.model else [] for at in range(count)]
    rank_true_values(session, by_model, draw, posteriors, np.full(count, -np.log(count)), 0)
    if plan.quantities and posteriors:
        _check_one_value_a_draw(plan, session.hook(plan.quantities), draw, posteriors[draw.model])
    return tested, notes


def _short_fit(plan: Plan, draw: Draw, index: int) -> Fit:
    candidate, model = plan.models[index], plan.fitted[index].program
    data, sampler = candidate.data | draw.generated, sampler_settings(candidate, AUDIT_SAMPLER)
    announce(f"fitting {candidate.name}", min(candidate.timeout, _FITTING_SECONDS))
    sampler.refuse_past_limits(len(model.bind(data, 1).coordinates()), model.file)
    short = replace(sampler, chains=1, warmup=30, draws=11, max_treedepth=5)
    try:
        return FitJob(Problem(model, data, short, 1), Nuts(), kept=11).fit()
    except FitError as error:
        fix = "Check that the density is finite at the starting values. `sampler.init` sets them."
        raise InputError(str(error), model.file, fix=fix) from None


def _testable(plan: Plan, draw: Draw, fit: Fit) -> tuple[list[str], list[str]]:
    """Returns the variables that can be ranked under the true model, and notes on the others."""
    tested, notes = [name for name in draw.parameters if name in fit.draws], list(fit.notes)
    if plan.audit.spec.simulator and plan.audit.spec.simulator.function:
        anywhere = {name for model in plan.stan_models for name in model.variables}
        for name in sorted(draw.parameters.keys() - anywhere):
            hint = suggest(name, anywhere) or ""
            notes.append(
                f"The simulator's `{name}` is in no Stan program, so it is not rank-tested. "
                f"{hint}".strip()
            )
    model, fixed = plan.stan_models[draw.model], plan.models[draw.model].data
    # A parameter that is empty on every data set needs no true value.
    needed = model.nonempty_parameters({x: fixed[x] for x in fixed.keys() - draw.generated.keys()})
    # A unit vector does not say where on the unconstrained scale its draw would have been.
    if set(needed) <= set(tested) and "unit_vector" not in model.parameters.values():
        tested.append(JOINT_DENSITY)
    return tested, notes


def _check_one_value_a_draw(plan: Plan, hook: Hook, draw: Draw, posterior: Variables) -> None:
    """Refuses `quantities` that sum over the draws, which would fail a correct model's ranks."""
    candidate, draws = plan.models[draw.model], without_density(posterior)
    together = derived_quantities(hook, candidate, draw, draws, len(posterior[JOINT_DENSITY]))
    first = {name: each[:1] for name, each in draws.items()}
    alone = derived_quantities(hook, candidate, draw, first, 1)
    for name, values in together.items():
        if name not in alone or not np.allclose(values[0], alone[name][0], equal_nan=True):
            why = f"gives `{name}` a value that depends on the other draws"
            raise hook.error(why, "Compute it draw by draw, for example by summing over `axis=1`.")
