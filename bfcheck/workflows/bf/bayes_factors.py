"""The Bayes factors of observed data, from the same computation that an audit tests."""

from pathlib import Path

import numpy as np

from bfcheck.arrays import Data
from bfcheck.checks.distribution import describe_distribution
from bfcheck.errors import FitError, InputError
from bfcheck.estimators import get_estimator
from bfcheck.estimators.base import Request
from bfcheck.parallel.pool import Pool
from bfcheck.probabilities import log_posterior_probabilities
from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.lint import Measured
from bfcheck.spec.audit import Audit, is_same
from bfcheck.spec.methods import METHODS
from bfcheck.spec.observed import checked_observations, data_sources
from bfcheck.text import listed
from bfcheck.workers import Workers
from bfcheck.workflows.audit.preparation import Preparation, declared_design, prepare
from bfcheck.workflows.bf.model_checks import dropped_constants, lint_comparison, renormalised
from bfcheck.workflows.bf.partial import partial_bayes_factors
from bfcheck.workflows.bf.predictive import goodness_of_fit
from bfcheck.workflows.bf.safeguards import safeguard_notes
from bfcheck.workflows.bf.stored_audit import (
    comparable_study,
    find_stored_audit,
    stored_verdict,
    verified,
)
from bfcheck.workflows.remedies import explain_failure, remedies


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
    options, names, workers = audit.spec.estimator, audit.names, Workers(pool, audit)
    if mcse is not None and not 0 < mcse < 100:
        raise InputError(f"`--mcse` is {mcse:g}", fix="Give a small positive number, such as 0.01.")
    if partial_rows is not None and partial_rows < 1:
        raise InputError(f"`--partial` is {partial_rows}", fix="Give a number of rows.")
    if mcse and "mcse" not in options.entry.keys:
        takers = listed([name for name, method in METHODS.items() if "mcse" in method.keys])
        why = f"`--mcse` is for {takers}, and this audit uses {options.method}"
        raise InputError(why, audit.file, fix="Leave it out.")
    if audit.stan_models:
        workers.check_models()
    observed, data_warnings, data_notes = checked_observations(audit, observed)
    design, prepared = declared_design(audit), None
    findings = lint_comparison(workers, observed) if options.needs == "densities" else []
    if options.needs == "simulator":
        prepared = prepare(workers, fitting=False)
        _refuse_other_design(prepared, observed)
        workers, design = prepared.workers, prepared.design
    estimator = get_estimator(options.method).prepare(workers, design)
    try:
        estimate = estimator.estimate_alone(workers, Request(observed, "observed", mcse))
    except FitError as error:
        raise FitError("\n".join([str(error), *explain_failure(error)])) from None
    dropped = {}
    if options.needs == "densities":
        dropped = dropped_constants(workers, observed, estimate)
        if not audit.spec.lint:
            estimate.notes.append(
                "The priors and constants were not checked, since the audit file has `lint: false`."
            )

    values = np.array([each.estimate for each in estimate.evidence])
    with np.errstate(invalid="ignore"):
        log_bf = values - values[0]
    probabilities = np.exp(log_posterior_probabilities(values, design.priors))
    evidence = dict(zip(names, estimate.evidence, strict=True))
    modes = {name: each.modes.count for name, each in evidence.items() if each.modes}
    stored = find_stored_audit(audit, run_folder)
    stored, trust_notes = verified(stored, audit, pool) if stored else (None, [])
    study, study_notes = estimate.study, list[str]()
    if not study:
        study, study_notes = comparable_study(
            audit, stored, observed, drops_constants=bool(dropped)
        )
    alternatives = list(enumerate(names))[1:]
    log_bfs = {
        name: Measured(estimate=log_bf[at], mcse=estimate.errors[at] if estimate.errors else None)
        for at, name in alternatives
    }
    remarks = [each for each in findings if not each.undermines]
    partial = {}
    if partial_rows:
        prepared = prepared or prepare(workers, fitting=False)
        partial = partial_bayes_factors(prepared, observed, partial_rows, log_bf)
    return BayesFactorResult(
        name=audit.name,
        estimator=estimate.method,
        models=names,
        log_evidence={} if estimate.is_relative else evidence,
        log_bf=log_bfs,
        log_bf_renormalised=renormalised(log_bfs, names[0], findings),
        probability=dict(zip(names, probabilities, strict=True)),
        log_bf_dropped={name: log_bf[names.index(name)] + each for name, each in dropped.items()},
        warnings=[f"{name}: {each}." for name in names for each in evidence[name].warnings]
        + [*estimate.warnings, *data_warnings]
        + [each.sentence for each in findings if each.undermines],
        remedies=remedies(evidence),
        modes=modes,
        cautions=[each.sentence for each in remarks if each.severity == "warning"],
        notes=[*audit.source_notes, *data_notes, *safeguard_notes(evidence), *estimate.notes]
        + [*study_notes, *trust_notes]
        + [each.sentence for each in remarks if each.severity == "note"],
        data_sources=data_sources(audit, observed),
        audit=stored_verdict(audit, stored, modes) if stored else None,
        distribution={
            name: distribution
            for at, name in alternatives
            if study and (distribution := describe_distribution(study, at, log_bf[at]))
        },
        partial=partial,
        goodness_of_fit=goodness_of_fit(workers, observed, estimate.draws) if tests_fit else {},
    )


def _refuse_other_design(prepared: Preparation, observed: Data) -> None:
    """Raises `InputError`, before any training, if the simulations are unlike the observed data."""
    audit = prepared.workers.audit
    if prepared.design.offsets:
        why = "a network trained under `condition_on` holds only for data that start with that set"
        raise InputError(why, audit.file, fix="Train on proper priors.")
    fixed, generated = audit.shared_data, prepared.dry_runs[0].draw.generated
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
