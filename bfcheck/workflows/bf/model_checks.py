"""What `bf` checks about the models themselves, when its result rests on their programs."""

import math
from collections.abc import Mapping, Sequence

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.inputs.audit import Audit, Candidate
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.measurements.densities import dropped_constant
from bfcheck.linting.measuring import measure_with_all_constants
from bfcheck.linting.result import apply_rules
from bfcheck.linting.rule import Comparison
from bfcheck.linting.rules.same_observations import USE_THE_SAME
from bfcheck.records.lint import LintResult, Measured
from bfcheck.simulate.workers import Workers
from bfcheck.stan.engines.dropped_otherwise import first_constant_mismatch
from bfcheck.stan.language.data import GIVE_OBSERVED
from bfcheck.verdict.checks.density import lint_level

NO_PREMISES = LintResult(name="", verdict="inconclusive")
"""Stands for lint where a result does not rest on Stan programs."""


def dropped_constants(workers: Workers, data: Data) -> dict[str, float]:
    """Returns what leaving out the constants of `~` would add to each log Bayes factor.

    That is NaN if the engine cannot tell what Stan would drop.
    """
    plan = workers.plan
    if not plan.estimator.uses_densities or plan.audit.spec.makes_models:
        return {}
    sources = [model.source for model in plan.stan_models]
    if plan.audit.spec.engine == "embedded" and first_constant_mismatch(sources):
        return dict.fromkeys(plan.names[1:], math.nan)
    constants = workers.outcomes(dropped_constant, range(len(sources)), data)
    reference = constants[0]
    return {
        name: own - reference
        for name, own in zip(plan.names, constants, strict=True)
        if isinstance(own, float) and isinstance(reference, float)
        if abs(own - reference) > NEGLIGIBLE / 10
    }


def lint_comparison(workers: Workers, data: Data, *, is_observed: bool) -> LintResult:
    models = [each.given(data) for each in workers.plan.models]
    return lint_of(workers.plan.audit, measured(workers, models), is_observed=is_observed)


def measured(workers: Workers, models: Sequence[Candidate]) -> list[LintedModel]:
    """The models need not be the plan's own. Their data hold the observed ones."""
    for each in models:
        each.program.conform(each.data, GIVE_OBSERVED)
    plan = workers.plan
    return measure_with_all_constants(
        workers, models, plan.seed, measures_priors=plan.audit.spec.lint
    )


def lint_of(audit: Audit, models: list[LintedModel], *, is_observed: bool) -> LintResult:
    """Decides the premises, or refuses models that explain other observations."""
    spec = audit.spec
    comparison = Comparison(
        models,
        lint_level(spec.gate.alpha),
        drops_constants=False,
        assumed=spec.assume,
        is_observed=is_observed and spec.estimator.uses_densities,
        counts_constants=spec.estimator.uses_densities,
        is_linted=spec.lint,
    )
    lint = apply_rules(audit.name, comparison)
    for each in lint.errors:
        if each.rule == "same_observations":
            why, fix = (each.problem, USE_THE_SAME) if each.problem else (each.message, None)
            raise InputError(why[0].lower() + why[1:], each.file, each.line, fix)
    return lint


def missing_constants(models: Sequence[str], lint: LintResult) -> dict[str, Measured]:
    """Returns what lint's faults add to each log Bayes factor, where all are constants."""
    reference, *others = models
    faults = [each for each in lint.findings if each.undermines]
    unknown = {each.model for each in lint.premises if each.status == "unknown"}
    found = {}
    for name in others:
        own = [each for each in faults if each.model in (name, reference)]
        if unknown & {name, reference, None}:
            continue
        if own and all(each.log_bf_shift and not each.changes_shape for each in own):
            shift = sum(
                (each.log_bf_shift or 0) * (1 if each.model == name else -1) for each in own
            )
            error = math.hypot(*(each.shift_mcse or 0 for each in own))
            found[name] = Measured(estimate=shift, mcse=error)
    return found


def renormalised(
    log_bf: Mapping[str, Measured], models: Sequence[str], lint: LintResult
) -> dict[str, Measured]:
    """Returns those log Bayes factors that change once the missing constants are put in."""
    return {
        name: Measured(
            estimate=log_bf[name].estimate - shift.estimate,
            mcse=math.hypot(log_bf[name].mcse or 0, shift.mcse or 0),
        )
        for name, shift in missing_constants(models, lint).items()
    }
