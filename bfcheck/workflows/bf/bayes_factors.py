"""The Bayes factors of observed data, from the same computation that an audit tests."""

from pathlib import Path

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.inputs.audit import Audit
from bfcheck.inputs.observed import checked_observations, data_sources
from bfcheck.parallel.pool import Pool
from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.premise import reasons_against
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.workers import Workers
from bfcheck.stats.probabilities import log_posterior_probabilities
from bfcheck.verdict.checks.distribution import describe_distribution
from bfcheck.verdict.own_data.outside import outside_simulations, summaries_of
from bfcheck.workflows.audit.preparation import declared_design, prepare
from bfcheck.workflows.bf.comparing import (
    inclusion_bayes_factors,
    log_bayes_factors,
    term_bayes_factors,
)
from bfcheck.workflows.bf.confirming import confirmed
from bfcheck.workflows.bf.effects import estimates_and_effects
from bfcheck.workflows.bf.estimating import check_mcse, estimate_observed
from bfcheck.workflows.bf.goodness_of_fit import goodness_of_fit
from bfcheck.workflows.bf.model_checks import NO_PREMISES, lint_comparison, renormalised
from bfcheck.workflows.bf.partial import partial_bayes_factors
from bfcheck.workflows.bf.predictive import predictive_checks
from bfcheck.workflows.bf.stored_analyses import stored_analyses
from bfcheck.workflows.bf.stored_audit import comparable_study, stored_verdict, verified
from bfcheck.workflows.bf.stored_runs import find_stored_audit
from bfcheck.workflows.provenance import observed_provenance
from bfcheck.workflows.remedies import remedies
from bfcheck.workflows.setting import setting_of


def bayes_factors(
    audit: Audit,
    observed: Data,
    pool: Pool,
    *,
    mcse: float | None = None,
    partial_rows: int | None = None,
    tests_fit: bool = False,
    predicts: bool = False,
    run_folder: Path | None = None,
) -> BayesFactorResult:
    """`predicts` is for a report that can show each model's predictive check."""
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
    remarks, dropped, by_programs, reported = confirmed(workers, observed, estimate, lint)

    values = np.array([each.estimate for each in estimate.evidence])
    with np.errstate(invalid="ignore"):
        log_bf = values - values[0]
        probabilities = np.exp(log_posterior_probabilities(values, design.priors))
    evidence = dict(zip(names, estimate.evidence, strict=True))
    modes = {name: each.modes.count for name, each in evidence.items() if each.modes}
    analyses, analysis_notes = stored_analyses(audit, observed, run_folder)
    has_analyses = bool(analyses or analysis_notes)
    stored, left_out = find_stored_audit(audit, observed, run_folder, is_optional=has_analyses)
    stored, trust_notes = verified(stored, audit, pool) if stored else (None, [])
    study, study_notes = estimate.study, list[str]()
    if stored and not study:
        study, study_notes = comparable_study(audit, stored, drops_constants=bool(dropped))
    elif not (study or left_out):
        study_notes = ["No stored audit of these models was found. `bfcheck run` makes one."]
    log_bfs = log_bayes_factors(estimate, design)
    if stored and study and not estimate.study:
        data = audit.shared_data | observed
        own = summaries_of({x: data[x] for x in stored.manifest.data_shapes if x in data})
        study_notes += filter(None, [outside_simulations(study, own, log_bfs)])
    stored_notes, partial = [*left_out, *study_notes, *trust_notes, *analysis_notes], {}
    if partial_rows:
        prepared = prepared or prepare(workers, fitting=False)
        partial = partial_bayes_factors(prepared, observed, partial_rows, log_bf)
    estimates, effects = estimates_and_effects(audit, observed, estimate)
    return BayesFactorResult(
        name=audit.name,
        estimator=estimate.method,
        models=names,
        log_evidence={} if estimate.is_relative else evidence,
        log_bf=log_bfs,
        log_bf_renormalised=renormalised(log_bfs, names, lint),
        log_bf_programs=by_programs,
        reported=reported,
        probability=dict(zip(names, probabilities, strict=True)),
        terms=term_bayes_factors(log_bfs, audit),
        inclusion=inclusion_bayes_factors(estimate, audit),
        estimates=estimates,
        effects=effects,
        predictive=predictive_checks(workers, observed, estimate.draws) if predicts else {},
        log_bf_dropped={name: log_bf[names.index(name)] + each for name, each in dropped.items()},
        premises=remarks.premises,
        warnings=[*remarks.warnings, *data_warnings],
        remedies=remedies(evidence),
        modes=modes,
        cautions=lint.cautions,
        notes=[*audit.source_notes, *data_notes, *remarks.notes, *stored_notes],
        data_sources=data_sources(audit, observed),
        audit=stored_verdict(audit, observed, stored, modes) if stored else None,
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
