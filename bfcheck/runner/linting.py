"""Takes the measurements that lint's rules need."""

import math
from collections.abc import Sequence

import numpy as np

from bfcheck.arrays import Data
from bfcheck.errors import FitError, Hopeless, InputError
from bfcheck.lint.rules import apply_rules
from bfcheck.lint.subject import PriorMeasurement, Probe, Subject
from bfcheck.records.lint import Finding, LintResult
from bfcheck.runner.pool import Pool
from bfcheck.runner.prior_mass import finite_point, measure_prior
from bfcheck.runner.seeds import hook_stream
from bfcheck.runner.session import Session
from bfcheck.runner.trial import Trial, check_programs, run_trials
from bfcheck.simulate.base import Draw
from bfcheck.source.data import conform, with_placeholders
from bfcheck.source.rewrite import places_that_drop_constants, with_all_constants
from bfcheck.source.terms import Terms
from bfcheck.spec.audit import Audit, Candidate
from bfcheck.verdict.shares import lint_level

_PROBES = 24
_PROBES_OF_CONSTANTS = 3


def lint_audit(audit: Audit, pool: Pool, observed: Data | None = None) -> LintResult:
    """On the simulator's data, or else on the fixed data with `observed` over it."""
    if not audit.has_programs:
        message = "There is no Stan program to lint. `bfcheck run` audits this estimator."
        note = Finding(
            rule="not_checked",
            severity="note",
            model=audit.names[0],
            file=audit.file,
            line=1,
            message=message,
        )
        return LintResult(name=audit.name, verdict="pass", findings=[note])
    simulator = audit.spec.simulator
    if simulator and observed is None:
        try:
            return lint_simulated(audit, pool, run_trials(audit, pool, fitting=False))
        except InputError as error:
            # `observe` cannot draw from an improper or outcome-dependent prior. Lint says why.
            if not simulator.observe or (
                not str(error.file).endswith(".stan") and not isinstance(error, Hopeless)
            ):
                raise
    pool.local.all(audit, check_programs, [None])
    data = [model.data | (observed or audit.first_data or {}) for model in audit.models]
    for at, model in enumerate(audit.models):
        assert model.program
        data[at] = (
            with_placeholders(model.program, data[at])
            if simulator and observed is None
            else data[at]
        )
        conform(model.program, data[at])
    dropped = pool.local.all(audit, _dropped_by_all, [data])[0] if _drops_constants(audit) else []
    return _lint(
        audit, pool, data, None, [[Probe({}, None, dropped)], *([] for _ in audit.models[1:])]
    )


def lint_simulated(audit: Audit, pool: Pool, trials: Sequence[Trial]) -> LintResult:
    counts = [
        _PROBES
        if trial.draw.log_density is not None
        else _PROBES_OF_CONSTANTS * _drops_constants(audit)
        for trial in trials
    ]
    tasks = [
        (model, number)
        for number in range(_PROBES)
        for model, count in enumerate(counts)
        if number < count
    ]
    outcomes = dict(zip(tasks, pool.local.each(audit, _probe, tasks), strict=True))
    probes = [
        [
            probe
            for (owner, _), probe in outcomes.items()
            if owner == model and isinstance(probe, Probe)
        ]
        for model in range(len(trials))
    ]
    data = [
        model.data | trial.draw.generated for model, trial in zip(audit.models, trials, strict=True)
    ]
    return _lint(
        audit, pool, data, {name for trial in trials for name in trial.draw.generated}, probes
    )


def _lint(
    audit: Audit,
    pool: Pool,
    data: list[Data],
    generated: set[str] | None,
    probes: list[list[Probe]],
) -> LintResult:
    priors = pool.local.each(audit, measure_prior, enumerate(data), generated)
    dropped = [
        probe.dropped
        for own in probes
        for probe in own
        if probe.dropped and None not in probe.dropped
    ]
    subjects = []
    for at, (model, prior) in enumerate(zip(audit.models, priors, strict=True)):
        assert model.program
        if isinstance(prior, InputError) and (
            isinstance(prior, Hopeless) or model.prior_only is not None
        ):
            raise prior
        if not isinstance(prior, PriorMeasurement):
            why = prior.why if isinstance(prior, InputError) else prior
            prior = PriorMeasurement(was_separated=False, obstacle=f"{why}.")
        constants = [float(each[at] or 0) for each in dropped]
        subjects.append(
            Subject(
                model.name,
                model.program,
                Terms(model.program, generated),
                data[at],
                prior,
                probes[at],
                constants,
            )
        )
    return apply_rules(
        audit.name, subjects, lint_level(audit.spec.gate), drops_constants=_drops_constants(audit)
    )


def _drops_constants(audit: Audit) -> bool:
    return audit.spec.constants == "dropped" and any(
        map(places_that_drop_constants, audit.programs)
    )


def _probe(session: Session, _: None, task: tuple[int, int]) -> Probe:
    audit, (model, number) = session.audit, task
    draw = session.mixture(hook_stream(audit.spec.seed, "lint", model, number)).accepted(model)
    dropped: Sequence[float | None] = []
    if number < _PROBES_OF_CONSTANTS and _drops_constants(audit):
        dropped = _dropped_by_all(
            session, None, [each.data | draw.generated for each in audit.models]
        )
    if draw.log_density is None:
        return Probe({}, None, dropped)
    offset = _offset(session, audit.models[model], draw)
    return Probe(draw.generated, offset, dropped, lacks_parameters=offset is None)


def _offset(session: Session, model: Candidate, draw: Draw) -> float | None:
    assert model.program and draw.log_density is not None
    if not model.program.syntax.declared("parameters").keys() <= draw.parameters.keys():
        return None
    bound = session.bind(
        with_all_constants(model.program),
        model.data | draw.generated,
        1,
        f"evaluating {model.name}",
    )
    value = bound.log_density_at(draw.parameters, jacobian=False)
    if math.isinf(value) and math.isinf(draw.log_density):
        raise FitError("both densities underflow")
    return value - draw.log_density


def _dropped_by_all(session: Session, _: None, data: list[Data]) -> list[float | None]:
    return [dropped_constant(session, None, task) for task in enumerate(data)]


def dropped_constant(session: Session, _: None, task: tuple[int, Data]) -> float | None:
    """The log density as written, less the one with all constants."""
    model, data = session.audit.models[task[0]], task[1]
    assert model.program
    if not places_that_drop_constants(model.program):
        return 0.0
    full, written = (
        session.bind(program, data, 1, f"evaluating {model.name}")
        for program in (with_all_constants(model.program), model.program)
    )
    if (point := finite_point(full)) is None:
        return None
    return float(written.log_density(point[np.newaxis])[0] - full.log_density(point[np.newaxis])[0])
