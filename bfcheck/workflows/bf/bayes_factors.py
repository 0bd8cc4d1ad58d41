"""The Bayes factors of observed data, from the same computation that an audit tests."""

from pathlib import Path

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError, InputError
from bfcheck.base.text import listed
from bfcheck.estimators.base import Estimate, Request
from bfcheck.estimators.classifier import Classifier
from bfcheck.estimators.register import get_estimator
from bfcheck.inputs.audit import Audit, is_same
from bfcheck.inputs.methods import METHODS
from bfcheck.inputs.observed import checked_observations, data_sources
from bfcheck.parallel.pool import Pool
from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.premise import reasons_against
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.workers import Workers
from bfcheck.stats.probabilities import log_posterior_probabilities
from bfcheck.verdict.checks.distribution import describe_distribution
from bfcheck.workflows.audit.preparation import Preparation, declared_design, prepare
from bfcheck.workflows.bf.comparing import inclusion_bayes_factors, log_bayes_factors, remarks_on
from bfcheck.workflows.bf.model_checks import (
    NO_PREMISES,
    dropped_constants,
    lint_comparison,
    renormalised,
)
from bfcheck.workflows.bf.partial import partial_bayes_factors
from bfcheck.workflows.bf.predictive import goodness_of_fit
from bfcheck.workflows.bf.stored_analyses import stored_analyses
from bfcheck.workflows.bf.stored_audit import (
    comparable_study,
    find_stored_audit,
    stored_verdict,
    verified,
)
from bfcheck.workflows.provenance import observed_provenance
from bfcheck.workflows.remedies import explain_failure, remedies
from bfcheck.workflows.setting import setting_of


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
    names, plan = audit.names, Plan.of(audit)
    workers = Workers(pool, plan)
    check_mcse(audit, mcse)
    if partial_rows is not None and partial_rows < 1:
        raise InputError(f"`--partial` is {partial_rows}", fix="Give a number of rows.")
    if audit.stan_models:
        workers.check_models()
    observed, data_warnings, data_notes = checked_observations(audit, observed)
    lint = NO_PREMISES
    if audit.estimates_from_programs:
        lint = lint_comparison(workers, observed, is_observed=True)
    pool.progress.warn(reasons_against(lint.premises))
    estimate, prepared = estimate_observed(workers, observed, mcse)
    workers, design = (prepared.workers if prepared else workers), declared_design(plan)
    dropped = dropped_constants(workers, observed, estimate)

    values = np.array([each.estimate for each in estimate.evidence])
    with np.errstate(invalid="ignore"):
        log_bf = values - values[0]
        probabilities = np.exp(log_posterior_probabilities(values, design.priors))
    evidence = dict(zip(names, estimate.evidence, strict=True))
    modes = {name: each.modes.count for name, each in evidence.items() if each.modes}
    analyses, analysis_notes = stored_analyses(audit, observed, run_folder)
    stored = find_stored_audit(audit, run_folder, is_optional=bool(analyses or analysis_notes))
    stored, trust_notes = verified(stored, audit, pool) if stored else (None, [])
    study, study_notes = estimate.study, list[str]()
    if not study:
        study, study_notes = comparable_study(
            audit, stored, observed, drops_constants=bool(dropped)
        )
    log_bfs, remarks = log_bayes_factors(estimate, design), remarks_on(audit, estimate, lint)
    stored_notes, partial = [*study_notes, *trust_notes, *analysis_notes], {}
    if partial_rows:
        prepared = prepared or prepare(workers, fitting=False)
        partial = partial_bayes_factors(prepared, observed, partial_rows, log_bf)
    return BayesFactorResult(
        name=audit.name,
        estimator=estimate.method,
        models=names,
        log_evidence={} if estimate.is_relative else evidence,
        log_bf=log_bfs,
        log_bf_renormalised=renormalised(log_bfs, names[0], lint),
        probability=dict(zip(names, probabilities, strict=True)),
        inclusion=inclusion_bayes_factors(estimate, design),
        log_bf_dropped={name: log_bf[names.index(name)] + each for name, each in dropped.items()},
        premises=remarks.premises,
        warnings=[*remarks.warnings, *data_warnings],
        remedies=remedies(evidence),
        modes=modes,
        cautions=lint.cautions,
        notes=[*audit.source_notes, *data_notes, *remarks.notes, *stored_notes],
        data_sources=data_sources(audit, observed),
        audit=stored_verdict(audit, stored, modes) if stored else None,
        distribution={
            name: distribution
            for at, name in enumerate(names)
            if at and study and (distribution := describe_distribution(study, at, log_bf[at]))
        },
        partial=partial,
        goodness_of_fit=goodness_of_fit(workers, observed, estimate.draws) if tests_fit else {},
        analyses=analyses,
        setting=setting_of(audit, observed, observed_provenance(plan, mcse)),
    )


def check_mcse(audit: Audit, mcse: float | None) -> None:
    options = audit.spec.estimator
    if mcse is not None and not 0 < mcse < 100:
        raise InputError(f"`--mcse` is {mcse:g}", fix="Give a small positive number, such as 0.01.")
    if mcse and not options.takes_mcse:
        takers = listed([name for name, method in METHODS.items() if "mcse" in method.keys])
        why = f"`--mcse` is for {takers}, and this audit uses {options.method}"
        raise InputError(why, audit.file, fix="Leave it out.")


def estimate_observed(
    workers: Workers, observed: Data, mcse: float | None
) -> tuple[Estimate, Preparation | None]:
    """Also returns the preparation of the simulator, if the estimator had to be trained."""
    options, design, prepared = workers.plan.estimator, declared_design(workers.plan), None
    if options.is_trained:
        prepared = prepare(workers, fitting=False)
        _refuse_other_design(prepared, observed)
        workers, design = prepared.workers, prepared.design
    estimator = get_estimator(options).prepare(workers, design)
    if isinstance(estimator, Classifier):
        from bfcheck.estimators.deepbf import witnessed  # Other estimators need no networks.

        estimator = witnessed(estimator, workers)
    try:
        return estimator.estimate_alone(workers, Request(observed, "observed", mcse)), prepared
    except FitError as error:
        raise FitError("\n".join([str(error), *explain_failure(error)])) from None


def _refuse_other_design(prepared: Preparation, observed: Data) -> None:
    """Raises `InputError`, before any training, if the simulations are unlike the observed data."""
    plan, audit = prepared.workers.plan, prepared.workers.plan.audit
    if prepared.design.offsets:
        why = "a network trained under `condition_on` holds only for data that start with that set"
        raise InputError(why, audit.file, fix="Train on proper priors.")
    fixed, generated = plan.shared_data, prepared.dry_runs[0].draw.generated
    for name in sorted(observed.keys() & fixed.keys() - generated.keys()):
        if np.shape(observed[name]) != np.shape(fixed[name]) or (
            np.ndim(fixed[name]) == 0 and not is_same(observed[name], fixed[name])
        ):
            raise InputError(
                f"the observed data have another shape or design than the simulations: `{name}` "
                "differs",
                audit.file,
                fix=f"A trained estimator holds only for its own design. Set `{name}` under "
                "`data` as it is in the observed data.",
            )
