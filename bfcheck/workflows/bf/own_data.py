"""Holds a method, and any reported Bayes factor, against the standard on the user's data."""

import math
from collections.abc import Sequence
from dataclasses import replace

from bfcheck.base import limits
from bfcheck.base.arrays import Data
from bfcheck.base.errors import reason_for
from bfcheck.estimators.base import Estimate, Estimator, Request
from bfcheck.inputs.audit import Audit
from bfcheck.inputs.reported import reported_values
from bfcheck.parallel.pool import Failed
from bfcheck.records.lint import Measured
from bfcheck.records.own_data import Reported
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.verdict.checks.settled import settled_level
from bfcheck.verdict.own_data.agreement import MOST_RUNS, agreement, is_off, margin_for
from bfcheck.verdict.own_data.findings import OwnData
from bfcheck.verdict.own_data.reported import judge_reported, judge_without_programs
from bfcheck.verdict.own_data.standard import Standard

LogBayesFactors = dict[str, Measured]


def runs_of(
    workers: Workers, estimator: Estimator, observed: Data, numbers: Sequence[int]
) -> list[LogBayesFactors | Failed]:
    """Estimates as for a simulation, each time with other random numbers."""
    return workers.outcomes(_run, numbers, estimator, observed)


def _run(session: Session, estimator: Estimator, observed: Data, number: int) -> LogBayesFactors:
    plan = session.plan
    request = Request(observed, limits.SIMULATIONS + number)  # No simulation has that index.
    if not (plan.estimator.uses_densities or plan.estimator.is_trained or number):
        request = Request(observed, "observed")  # So it is the value that `bf` prints.
    return _log_bayes_factors(estimator.estimate(session, request), plan.names)


def _log_bayes_factors(estimate: Estimate, names: Sequence[str]) -> LogBayesFactors:
    reference, *others = estimate.evidence
    return {
        name: Measured(
            estimate=each.estimate - reference.estimate,
            mcse=None if each.mcse is None else math.hypot(each.mcse, reference.mcse or 0),
        )
        for name, each in zip(names[1:], others, strict=True)
    }


def compared_with(
    standard: Standard | None,
    first: Sequence[LogBayesFactors | Failed],
    workers: Workers,
    estimator: Estimator | None,
    observed: Data,
) -> OwnData:
    """`first` are runs of the method. Where they are off, `estimator` makes more."""
    audit, options = workers.plan.audit, workers.plan.estimator
    runs = [each for each in first if isinstance(each, dict)]
    failure = None
    if first and not runs:
        assert isinstance(first[0], Exception)
        failure = f"{reason_for(first[0]).removesuffix('.')}."
    # The method and the reported value of each model share the family's false-alarm rate.
    level = settled_level(audit.spec.gate.alpha, 2 * (len(audit.models) - 1))
    own = OwnData(options, level, runs[0] if runs else {}, failure, standard)
    reported = judged_reported(audit, standard or Standard(audit.names, own.by_method))
    own = replace(own, reported=reported, terms=audit.term_tests.without)
    if not (standard and runs) or standard.doubts:
        return own
    tolerance = audit.spec.gate.tolerance
    margin, right = margin_for(options, tolerance), standard.log_bf
    needs_more = any(is_off([each[x] for each in runs], right[x], margin) for x in right)
    if estimator and needs_more and not options.is_trained:
        more = runs_of(workers, estimator, observed, range(len(first), MOST_RUNS))
        runs += [each for each in more if isinstance(each, dict)]
    return replace(
        own,
        agreements={
            name: agreement([each[name] for each in runs], right[name], margin, tolerance, level)
            for name in right
        },
    )


def judged_reported(audit: Audit, standard: Standard) -> dict[str, Reported]:
    judge = judge_reported if audit.stan_models else judge_without_programs
    tests = audit.term_tests
    return {
        name: judge(
            typed,
            name,
            standard.of_term(name, tests.without.get(name)) if name in tests.meanings else standard,
            audit.spec.gate.tolerance,
        )
        for name, typed in reported_values(
            audit.spec.reported, tests.reportable(audit.names)
        ).items()
    }
