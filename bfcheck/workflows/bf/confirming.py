"""Decides whether `bf` trusts its estimate, and any Bayes factor that the user reports."""

from typing import NamedTuple

from bfcheck.base.arrays import Data
from bfcheck.base.text import unique
from bfcheck.estimators.base import Estimate
from bfcheck.estimators.register import get_estimator
from bfcheck.records.lint import LintResult, Measured
from bfcheck.records.own_data import Reported
from bfcheck.records.premise import reasons_against, worst_of
from bfcheck.simulate.workers import Workers
from bfcheck.verdict.own_data.standard import Standard
from bfcheck.workflows.audit.preparation import declared_design
from bfcheck.workflows.bf.comparing import Remarks, log_bayes_factors, remarks_on
from bfcheck.workflows.bf.own_data import compared_with, judged_reported
from bfcheck.workflows.bf.standard import computed_standard, standard_of


class Confirmed(NamedTuple):
    remarks: Remarks
    dropped: dict[str, float]
    """What leaving out the constants of `~` would add to each log Bayes factor."""
    by_programs: dict[str, Measured]
    """The standard, if another estimator was held against it."""
    reported: dict[str, Reported]


def confirmed(workers: Workers, observed: Data, estimate: Estimate, lint: LintResult) -> Confirmed:
    audit, options, by_programs = workers.plan.audit, workers.plan.estimator, {}
    remarks = remarks_on(audit, estimate, lint)
    log_bf = log_bayes_factors(estimate, declared_design(workers.plan))
    if not audit.stan_models:
        standard = Standard(audit.names, log_bf, doubts=remarks.warnings)
    elif options.uses_densities and (options.modes != "off" or remarks.warnings):
        standard = standard_of(workers, observed, estimate, lint)
    else:
        standard = computed_standard(audit, observed, workers.pool)
        remarks = _held_against(standard, workers, observed, log_bf, estimate, remarks)
        by_programs = {} if standard.doubts else dict(standard.log_bf)
    reported = judged_reported(audit, standard)
    not_right = [each.detail for each in reported.values() if each.status != "right"]
    remarks = remarks._replace(warnings=[*remarks.warnings, *not_right])
    dropped = dict(standard.dropped) if options.uses_densities else {}
    return Confirmed(remarks, dropped, by_programs, reported)


def _held_against(
    standard: Standard,
    workers: Workers,
    observed: Data,
    log_bf: dict[str, Measured],
    estimate: Estimate,
    remarks: Remarks,
) -> Remarks:
    """The comparison decides `integral`. A network may do without it, having its calibration."""
    options = workers.plan.estimator
    if standard.doubts and options.is_trained:
        return remarks
    again = get_estimator(options) if not options.uses_densities else None
    own = compared_with(standard, [log_bf], workers, again, observed)
    integral = own.by_standard(workers.plan.audit.spec.assume)
    others = [each for each in remarks.premises if each.name != "integral"]
    premises = [*others, *worst_of([*integral, *(() if standard.doubts else standard.integral)])]
    warnings = unique([estimate.warnings, reasons_against(premises)])
    return remarks._replace(warnings=warnings, premises=premises)
