"""`bfcheck bf`: the Bayes factors of observed data, from the computation that an audit tests."""

from pathlib import Path

import numpy as np

from bfcheck.arrays import Data
from bfcheck.checks.distribution import describe_distribution
from bfcheck.errors import InputError
from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.estimate import Estimate
from bfcheck.records.evidence import Evidence
from bfcheck.records.lint import Measured
from bfcheck.runner import observed_learned
from bfcheck.runner.estimators import other_evidence
from bfcheck.runner.observed_audit import stored_audit
from bfcheck.runner.observed_stan import estimate_from, fit_models
from bfcheck.runner.pool import Pool
from bfcheck.runner.predictive import goodness_of_fit
from bfcheck.runner.preparation import prepare, source_notes
from bfcheck.runner.seeds import hook_stream
from bfcheck.runner.session import Session
from bfcheck.runner.trial import check_programs
from bfcheck.spec.audit import Audit
from bfcheck.spec.observed import checked_observations


def bayes_factors(
    audit: Audit,
    observed: Data,
    pool: Pool,
    *,
    mcse: float | None = None,
    partial_rows: int | None = None,
    tests_fit: bool = False,
    run_folder: Path | None = None,
) -> BayesFactorResult:
    estimator, names = audit.spec.estimator, audit.names
    if mcse and not estimator.uses_stan:
        raise InputError(
            f"`--mcse` is for bridge and warp3, and this audit uses {estimator.method}",
            audit.file,
            fix="Leave it out.",
        )
    if audit.has_programs:
        pool.all(audit, check_programs, [None])
    observed = checked_observations(audit, observed)
    fits = (
        fit_models(audit, observed, pool, mcse)
        if estimator.uses_stan or (tests_fit and audit.has_programs)
        else []
    )
    prepared = prepare(audit, pool, fitting=False) if estimator.is_learned or partial_rows else None
    if estimator.uses_stan:
        estimate = estimate_from(audit, observed, pool, fits, mcse)
    elif prepared and estimator.is_learned:
        estimate = observed_learned.estimate(prepared, observed, pool)
    else:
        estimate = Estimate(pool.all(audit, _external, [observed])[0], [None] * len(names))
    values = np.array([each.estimate for each in estimate.evidence])
    with np.errstate(invalid="ignore"):
        log_bf = values - values[0]
    joint = values + np.log([model.prior for model in audit.models])
    verdict, stored_study, stored_notes = stored_audit(
        audit, observed, run_folder, is_same_density=not estimate.dropped
    )
    study = estimate.study or stored_study
    distributions = {
        name: describe_distribution(study, at, log_bf[at])
        for at, name in enumerate(names)
        if at and study
    }
    return BayesFactorResult(
        name=audit.name,
        estimator=estimator.method,
        models=names,
        log_evidence={}
        if estimator.is_learned
        else dict(zip(names, estimate.evidence, strict=True)),
        log_bf={
            name: Measured(estimate=log_bf[at], mcse=estimate.errors[at])
            for at, name in enumerate(names)
            if at
        },
        probability=dict(zip(names, np.exp(joint - np.logaddexp.reduce(joint)), strict=True)),
        log_bf_dropped={
            name: log_bf[names.index(name)] + shift for name, shift in estimate.dropped.items()
        },
        warnings=estimate.warnings,
        notes=[*source_notes(audit), *estimate.notes, *([] if estimate.study else stored_notes)],
        audit=verdict,
        distribution={name: each for name, each in distributions.items() if each},
        partial=observed_learned.partial(prepared, observed, pool, partial_rows, log_bf)
        if prepared and partial_rows
        else {},
        goodness_of_fit=goodness_of_fit(audit, observed, pool, fits) if tests_fit else {},
    )


def _external(session: Session, _: None, observed: Data) -> list[Evidence]:
    audit = session.audit
    return other_evidence(
        session, None, audit.shared_data | observed, hook_stream(audit.spec.seed, "observed")
    )
