"""Computes the Bayes factors from the Stan programs, as a standard for the user's own."""

from dataclasses import replace

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.base import Estimate
from bfcheck.inputs.audit import Audit
from bfcheck.inputs.choice_of_method import with_default_method
from bfcheck.inputs.schema import EstimatorKeys
from bfcheck.linting.linted_model import LintedModel
from bfcheck.parallel.pool import Pool
from bfcheck.records.lint import LintResult
from bfcheck.records.premise import reasons_against
from bfcheck.simulate.workers import Workers
from bfcheck.verdict.own_data.standard import Standard
from bfcheck.workflows.audit.preparation import declared_design
from bfcheck.workflows.bf.comparing import inclusion_bayes_factors, log_bayes_factors, remarks_on
from bfcheck.workflows.bf.estimating import estimate_observed
from bfcheck.workflows.bf.model_checks import (
    NO_PREMISES,
    dropped_constants,
    lint_of,
    measured,
    missing_constants,
    renormalised,
)


def safeguarded(audit: Audit) -> Audit:
    """Returns the audit with the estimator that `bf` trusts by itself. Its fits are shared."""
    options = audit.spec.estimator
    if not options.uses_densities:
        options = EstimatorKeys()
    elif options.modes == "off":
        kept = options.model_fields_set - {"modes"}
        options = EstimatorKeys(**{key: getattr(options, key) for key in kept})
    spec = audit.spec.model_copy(update={"estimator": options})
    return replace(audit, spec=with_default_method(spec, audit.models))


def computed_standard(
    audit: Audit, observed: Data, pool: Pool, linted: list[LintedModel] | None = None
) -> Standard:
    """`linted` are the models as they were measured on these data. Empty if lint is off."""
    audit = safeguarded(audit)
    workers = Workers(pool, audit)
    try:
        if linted is None:
            linted = measured(workers, [each.given(observed) for each in audit.models])
        programs_alone = [replace(each, probes=[], dropped=[]) for each in linted]
        lint = lint_of(audit, programs_alone, is_observed=True) if linted else NO_PREMISES
        if lint.errors and not _is_mended(audit, lint):
            return Standard(audit.names, doubts=reasons_against(lint.premises))
        estimate = estimate_observed(workers, observed, None)[0]
    except (InputError, FitError) as error:
        why = " ".join(f"{each.removesuffix('.')}." for each in str(error).splitlines())
        return Standard(audit.names, doubts=[f"The programs give no Bayes factor: {why}"])
    return standard_of(workers, observed, estimate, lint)


def standard_of(workers: Workers, observed: Data, estimate: Estimate, lint: LintResult) -> Standard:
    audit = workers.plan.audit
    log_bf = log_bayes_factors(estimate, declared_design(workers.plan))
    remarks = remarks_on(audit, estimate, NO_PREMISES if _is_mended(audit, lint) else lint)
    return Standard(
        audit.names,
        log_bf | renormalised(log_bf, audit.names, lint),
        inclusion=inclusion_bayes_factors(estimate, audit),
        missing={x: y.estimate for x, y in missing_constants(audit.names, lint).items()},
        dropped=dropped_constants(workers, observed),
        modes={x: y.modes for x, y in zip(audit.names, estimate.evidence, strict=True) if y.modes},
        savage_dickey=_by_savage_dickey(audit, observed, estimate),
        integral=[each for each in remarks.premises if each.name == "integral"],
        doubts=remarks.warnings,
    )


def _by_savage_dickey(
    audit: Audit, observed: Data, estimate: Estimate
) -> dict[str, tuple[float, float]]:
    if not audit.spec.reported:
        return {}
    from bfcheck.estimators.savage_dickey import usual_results  # It loads much of SciPy.

    return dict(usual_results([each.given(observed) for each in audit.models], estimate.marginals))


def _is_mended(audit: Audit, lint: LintResult) -> bool:
    """Whether it has faults, and all of them are constants that were measured."""
    faulty = {each.model for each in lint.premises if not each.holds}
    reference, *others = audit.names
    touched = others if faulty & {reference, None} else [x for x in others if x in faulty]
    return bool(touched) and set(touched) <= missing_constants(audit.names, lint).keys()
