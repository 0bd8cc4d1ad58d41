"""A short simulation from each model before the run, so that bad input is reported in seconds."""

from dataclasses import dataclass, replace

import numpy as np

from bfcheck.engines.base import refuse_past_limits
from bfcheck.errors import FitError, Hopeless, InputError, suggest
from bfcheck.records.simulation import JOINT_DENSITY, Design
from bfcheck.runner.estimators import other_evidence
from bfcheck.runner.fitting import Fit, fit_model
from bfcheck.runner.plan import Plan
from bfcheck.runner.pool import Pool, succeeded
from bfcheck.runner.ranking import derived, rank, without_density
from bfcheck.runner.recipes import Recipe, audit_recipe, audited_program
from bfcheck.runner.sandbox import Lost
from bfcheck.runner.seeds import hook_stream
from bfcheck.runner.session import Session
from bfcheck.simulate.base import Draw
from bfcheck.simulate.observe import ObserveSimulator
from bfcheck.source.data import conform
from bfcheck.spec.audit import Audit
from bfcheck.spec.reads import recording_reads

_ATTEMPTS = 6
"""A fault that only some data sets meet is a failed simulation, not bad input."""
_ATTEMPTS_AFTER_A_HANG = 3
_REJECTIONS, _REJECTING_SECONDS = 10_000, 10
_FITTING_SECONDS = 60


@dataclass(frozen=True)
class Trial:
    draw: Draw
    tested: list[str]
    notes: list[str]
    reads: set[str]


def check_programs(session: Session, _: None, __: None) -> None:
    audit = session.audit
    for model in audit.models:
        for program in filter(None, (model.program, model.simulator)):
            session.engine.check(program)
            program.syntax  # noqa: B018 (raises where Stan reads what bfcheck cannot)
    parameters = {
        name for program in audit.programs for name in program.syntax.declared("parameters")
    }
    for model in audit.models:
        for start in model.sampler.init if isinstance(model.sampler.init, list) else []:
            for name in sorted(set(start) - parameters):
                why = f"`sampler.init` gives `{name}`, which is no model's parameter"
                raise InputError(why, audit.file, fix=suggest(name, parameters) or "Remove it.")


def run_trials(audit: Audit, pool: Pool, *, fitting: bool = True) -> list[Trial]:
    pool = pool.local
    pool.all(audit, check_programs, [None])
    trials: dict[int, Trial] = {}
    first_errors: dict[int, InputError | FitError] = {}
    for attempt in range(_ATTEMPTS):
        waiting = [model for model in range(len(audit.models)) if model not in trials]
        outcomes = pool.each(audit, _trial, [(model, attempt) for model in waiting], fitting)
        for model, outcome in zip(waiting, outcomes, strict=True):
            if isinstance(outcome, Trial):
                trials[model] = outcome
                continue
            first_errors.setdefault(model, outcome)
            has_hung = isinstance(outcome, Lost) and outcome.was_stopped
            is_final = isinstance(outcome, Hopeless)
            if is_final or attempt + 1 >= (_ATTEMPTS_AFTER_A_HANG if has_hung else _ATTEMPTS):
                succeeded(first_errors[model], audit)
    return [trials[model] for model in sorted(trials)]


def _trial(session: Session, fitting: bool, task: tuple[int, int]) -> Trial:
    audit, (model, attempt) = session.audit, task
    with recording_reads(audit.folder, session.reads):
        rng = hook_stream(audit.spec.seed, "trial", model, attempt)
        draw = session.mixture(rng).accepted(model, _REJECTIONS, _REJECTING_SECONDS)
        for each in audit.models:
            if each.program:
                conform(each.program, each.data | draw.generated)
        if isinstance(session.simulator, ObserveSimulator):
            session.simulator.check_prior_ignores(draw)
        tested, notes = _rehearse(session, draw, rng) if fitting else ([], [])
    return Trial(draw, tested, notes, set(session.reads))


def _rehearse(
    session: Session, draw: Draw, rng: np.random.Generator
) -> tuple[list[str], list[str]]:
    audit, count = session.audit, len(session.audit.models)
    fits: list[Fit] = []
    tested: list[str] = []
    notes: list[str] = []
    if audit.has_programs:
        # The true model first, so that the trials compile different programs side by side.
        by_model = {
            model: _short_fit(session, draw, model) for model in np.roll(range(count), -draw.model)
        }
        fits = [by_model[model] for model in range(count)]
        tested, notes = _testable(audit, draw, fits[draw.model])
    elif draw.parameters:
        notes.append(
            "The simulator's parameters are not rank-tested, since no Stan program gives a "
            "posterior."
        )
    if audit.spec.estimator.method in ("function", "command"):
        other_evidence(session, None, audit.shared_data | draw.generated, rng)
    if audit.spec.summaries:
        session.hook(audit.spec.summaries)(audit.shared_data | draw.generated)
    design = Design(models=audit.names, priors=[1 / count] * count)
    plan = Plan(design, [tested if model == draw.model else [] for model in range(count)])
    rank(session, plan, draw, fits, np.log(design.priors), 0)
    if audit.spec.quantities and fits:
        _check_one_value_a_draw(session, draw, fits[draw.model])
    return tested, notes


def _short_fit(session: Session, draw: Draw, model: int) -> Fit:
    audit, candidate = session.audit, session.audit.models[model]
    program, settings = audited_program(audit, candidate), audit_recipe(audit, candidate).settings
    seconds = min(candidate.timeout, _FITTING_SECONDS)
    bound = session.bind(
        program, candidate.data | draw.generated, 1, f"fitting {candidate.name}", seconds
    )
    refuse_past_limits(program, settings, len(bound.coordinates()))
    short = replace(settings, chains=1, warmup=30, draws=11, max_treedepth=5)
    try:
        return fit_model(bound, Recipe(short, None, kept=11), 1)
    except FitError as error:
        fix = "Check that the density is finite at the starting values. `sampler.init` sets them."
        raise InputError(str(error), program.file, fix=fix) from None


def _testable(audit: Audit, draw: Draw, fit: Fit) -> tuple[list[str], list[str]]:
    candidate = audit.models[draw.model]
    assert candidate.program and audit.spec.simulator
    tested = [name for name in draw.parameters if name in fit.draws]
    notes = list(fit.notes)
    anywhere = {
        name
        for program in audit.programs
        for block in ("parameters", "transformed parameters", "generated quantities")
        for name in program.syntax.declared(block)
    }
    if audit.spec.simulator.function:
        for name in sorted(draw.parameters.keys() - anywhere):
            hint = suggest(name, anywhere) or ""
            notes.append(
                f"The simulator's `{name}` is in no Stan program, so it is not rank-tested. "
                f"{hint}".strip()
            )
    declared = candidate.program.syntax.declared("parameters")
    # A unit vector does not say where on the unconstrained scale its draw would have been.
    if declared.keys() <= set(tested) and all(
        each.base != "unit_vector" for each in declared.values()
    ):
        tested.append(JOINT_DENSITY)
    return tested, notes


def _check_one_value_a_draw(session: Session, draw: Draw, fit: Fit) -> None:
    """A sum over the wrong axis would fail the rank tests of a correct model."""
    assert session.audit.spec.quantities
    hook, candidate = session.hook(session.audit.spec.quantities), session.audit.models[draw.model]
    draws = without_density(fit.draws)
    data, count = candidate.data | draw.generated, len(fit.draws[JOINT_DENSITY])
    together = derived(hook, candidate.name, data, draws, count)
    alone = derived(hook, candidate.name, data, {name: each[:1] for name, each in draws.items()}, 1)
    for name, values in together.items():
        if name not in alone or not np.allclose(values[0], alone[name][0], equal_nan=True):
            why = f"gives `{name}` a value that depends on the other draws"
            raise hook.error(why, "Compute it draw by draw, for example by summing over `axis=1`.")
