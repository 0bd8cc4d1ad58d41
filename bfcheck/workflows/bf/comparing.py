"""The Bayes factors that an estimate gives, and what is to be said about trusting them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from bfcheck.estimators.base import Estimate
from bfcheck.inputs.audit import Audit
from bfcheck.records.evidence import Evidence, Modes
from bfcheck.records.lint import LintResult, Measured
from bfcheck.records.premise import Premise, reasons_against
from bfcheck.records.simulation import Design
from bfcheck.stats.probabilities import log_inclusion_bf, log_posterior_probabilities
from bfcheck.verdict.trained import calibrated_at
from bfcheck.workflows.integral import integral_premises


def log_bayes_factors(estimate: Estimate, design: Design) -> dict[str, Measured]:
    reference, errors = estimate.evidence[0].estimate, estimate.errors
    return {
        name: Measured(estimate=each.estimate - reference, mcse=errors[at] if errors else None)
        for at, (name, each) in enumerate(zip(design.models, estimate.evidence, strict=True))
        if at
    }


def term_bayes_factors(log_bf: Mapping[str, Measured], audit: Audit) -> dict[str, Measured]:
    return {term: log_bf[name].negated() for term, name in audit.term_tests.without.items()}


def inclusion_bayes_factors(estimate: Estimate, audit: Audit) -> dict[str, Measured]:
    values = np.array([each.estimate for each in estimate.evidence])
    priors, found = np.array([each.prior for each in audit.models]), {}
    for feature, having in audit.inclusion.items():
        has_it, lacks_it = (np.isin(audit.names, x) for x in (having, audit.compared_with(feature)))
        shares, error = np.zeros(values.size), None
        # An error in a model's log evidence counts by that model's share of its own set.
        for side in (has_it, lacks_it):
            with np.errstate(invalid="ignore"):
                shares[side] = np.exp(log_posterior_probabilities(values[side], priors[side]))
        if estimate.errors and estimate.is_relative:
            error = float(shares @ estimate.errors)  # These are correlated, so this is a bound.
        elif estimate.errors:
            error = float(np.linalg.norm(shares * [each.mcse or 0 for each in estimate.evidence]))
        counts = has_it | lacks_it
        value = float(log_inclusion_bf(values[counts], priors[counts], has_it[counts]))
        found[feature] = Measured(estimate=value, mcse=error)
    return found


class Remarks(NamedTuple):
    warnings: list[str]
    """The reasons why the result cannot be trusted."""
    notes: list[str]
    premises: list[Premise]


def remarks_on(audit: Audit, estimate: Estimate, lint: LintResult) -> Remarks:
    evidence = dict(zip(audit.names, estimate.evidence, strict=True))
    of_fits = [f"{name}: {why}." for name, each in evidence.items() for why in each.warnings]
    premises = [*lint.premises, *_integral(audit, estimate, evidence)]
    searched = ((name, each.modes) for name, each in evidence.items() if each.modes)
    return Remarks(
        [*of_fits, *estimate.warnings, *reasons_against(premises)],
        [*(note for each in searched for note in _mode_notes(*each)), *estimate.notes],
        premises,
    )


def _integral(audit: Audit, estimate: Estimate, evidence: Mapping[str, Evidence]) -> list[Premise]:
    """The user's own code has no such premise: only an audit can test it."""
    spec = audit.spec
    if spec.estimator.uses_densities:
        return integral_premises(evidence, spec.estimator, spec.assume)
    if not estimate.study:
        return []
    values = np.array([each.estimate for each in estimate.evidence])
    return calibrated_at(values, estimate.witness, estimate.study, spec.gate.tolerance, spec.assume)


def _mode_notes(name: str, modes: Modes) -> Iterator[str]:
    if modes.count > 1:
        which = "They" if modes.alike == modes.count else f"The largest {modes.alike}"
        alike = f" {which} look like {modes.likeness} of one another." if modes.likeness else ""
        count = f"at least {modes.count}" if modes.is_unfinished else modes.count
        yield f"The posterior of {name} has {count} modes, whose evidence is added up.{alike}"
    if modes.missed_by_chains:
        yield (
            f"Some chains of {name} stayed where there is next to no evidence, and were left out. "
            "Estimates from other runs of this model may rest on such chains."
        )
