"""What `bf` checks about the models themselves, when the evidence comes from their densities."""

import math
from collections.abc import Mapping, Sequence

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.estimators.base import Estimate
from bfcheck.inputs.audit import Audit, Candidate
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.measurements.densities import dropped_constant
from bfcheck.linting.measuring import measure_with_all_constants
from bfcheck.linting.result import apply_rules
from bfcheck.linting.rule import Comparison
from bfcheck.linting.rules.same_observations import USE_THE_SAME
from bfcheck.records.lint import Finding, Measured
from bfcheck.simulate.workers import Workers
from bfcheck.stan.engines.dropped_otherwise import first_constant_mismatch
from bfcheck.stan.language.data import GIVE_OBSERVED
from bfcheck.verdict.checks.density import lint_level


def dropped_constants(workers: Workers, observed: Data, estimate: Estimate) -> dict[str, float]:
    """Returns what leaving out the constants of `~` would add to each log Bayes factor.

    If the engine cannot tell what Stan would drop, the estimate gets a note instead.
    """
    plan = workers.plan
    if not plan.estimator.uses_densities:
        return {}
    sources = [model.source for model in plan.stan_models]
    if plan.audit.spec.engine == "embedded" and (place := first_constant_mismatch(sources)):
        estimate.notes.append(
            f"{place.file}:{place.line}: `~` drops constants here, so R's bridgesampling would "
            "get another Bayes factor. `--engine cmdstan` says which."
        )
        return {}
    constants = workers.outcomes(dropped_constant, range(len(sources)), observed)
    reference = constants[0]
    return {
        name: own - reference
        for name, own in zip(plan.names, constants, strict=True)
        if isinstance(own, float) and isinstance(reference, float)
        if abs(own - reference) > NEGLIGIBLE / 10
    }


def lint_comparison(workers: Workers, observed: Data) -> list[Finding]:
    """Returns lint's findings on these data, or refuses models that explain other observations."""
    plan = workers.plan
    if not plan.estimator.uses_densities:
        return []
    return findings_on(plan.audit, measured(workers, [x.given(observed) for x in plan.models]))


def measured(workers: Workers, models: Sequence[Candidate]) -> list[LintedModel]:
    """The models need not be the plan's own. Their data hold the observed ones."""
    for each in models:
        each.program.conform(each.data, GIVE_OBSERVED)
    plan = workers.plan
    return measure_with_all_constants(
        workers, models, plan.seed, measures_priors=plan.audit.spec.lint
    )


def findings_on(audit: Audit, models: list[LintedModel]) -> list[Finding]:
    comparison = Comparison(models, lint_level(audit.spec.gate.alpha), drops_constants=False)
    findings = apply_rules(audit.name, comparison).findings
    for each in findings:
        if (each.rule, each.severity) == ("same_observations", "error"):
            why, fix = (each.problem, USE_THE_SAME) if each.problem else (each.message, None)
            raise InputError(why[0].lower() + why[1:], each.file, each.line, fix)
    if not audit.spec.lint:
        return [each for each in findings if each.rule in ("same_observations", "outcome_scale")]
    return findings


def renormalised(
    log_bf: Mapping[str, Measured], reference: str, findings: Sequence[Finding]
) -> dict[str, Measured]:
    """Returns the log Bayes factors without the constants that lint measured, if that mends all."""
    faults = [each for each in findings if each.undermines]
    mended = {}
    for name, found in log_bf.items():
        own = [each for each in faults if each.model in (name, reference)]
        if own and all(each.log_bf_shift and not each.changes_shape for each in own):
            shift = sum(
                (each.log_bf_shift or 0) * (1 if each.model == name else -1) for each in own
            )
            error = math.hypot(found.mcse or 0, *(each.shift_mcse or 0 for each in own))
            mended[name] = Measured(estimate=found.estimate - shift, mcse=error)
    return mended
