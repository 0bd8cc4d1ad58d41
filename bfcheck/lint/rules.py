"""All rules on all models, as one result."""

import math
from collections.abc import Sequence

import numpy as np

from bfcheck.lint import constants, flat, outcomes, priors, simulator
from bfcheck.lint.subject import NEGLIGIBLE, Subject
from bfcheck.records.lint import Finding, LintResult, Measured

_SEVERITIES = ("error", "warning", "note")


def apply_rules(
    name: str, subjects: Sequence[Subject], level: float, *, drops_constants: bool
) -> LintResult:
    """`level` bounds the chance that Monte Carlo error alone gives an error."""
    findings = [
        *flat.flat_prior_findings(subjects),
        *(finding for subject in subjects for finding in outcomes.outcome_prior_findings(subject)),
        *outcomes.outcome_scale_findings(subjects),
        *priors.prior_mass_findings(subjects, level),
        *(constants.dropped_constant_findings(subjects) if drops_constants else ()),
        *simulator.simulator_findings(subjects),
    ]
    if drops_constants and _faults_cancel(subjects, level):
        findings = [
            _softened(each) if each.severity == "error" and each.log_bf_shift else each
            for each in findings
        ]
    findings.sort(key=lambda finding: _SEVERITIES.index(finding.severity))
    return LintResult(
        name=name,
        verdict="fail" if any(finding.severity == "error" for finding in findings) else "pass",
        log_prior_mass={
            each.name: Measured(estimate=each.prior.mass.estimate, mcse=each.prior.mass.mcse)
            for each in subjects
            if each.prior.mass and not each.prior.improper
        },
        findings=findings,
        checked={each.name: _rules_applied(each, subjects, drops_constants) for each in subjects},
    )


def _rules_applied(
    subject: Subject, subjects: Sequence[Subject], drops_constants: bool
) -> list[str]:
    applied = {
        "prior_mass": any(subject is each for each in priors.comparable(subjects)),
        "flat_prior": subject.prior.was_separated or bool(subject.prior.improper),
        "outcome_prior": bool(subject.terms.outcomes),
        "outcome_scale": all(each.terms.outcomes for each in subjects),
        "dropped_constants": drops_constants and bool(subject.dropped),
        "simulator_density": simulator.offsets_of(subject).size >= simulator.FEWEST_PROBES,
    }
    return [rule for rule, was_applied in applied.items() if was_applied]


def _faults_cancel(subjects: Sequence[Subject], level: float) -> bool:
    """Whether the programs add back by hand what `~` drops, and so are right as written."""
    if len(priors.comparable(subjects)) < len(subjects) or not all(
        each.dropped for each in subjects
    ):
        return False
    first = subjects[0]
    effects = [np.array(each.dropped) - first.dropped for each in subjects]
    if max(np.ptp(each) for each in effects) > NEGLIGIBLE or np.abs(effects).max() < NEGLIGIBLE:
        return False
    totals = [
        each.prior.mass.estimate + effect[0]
        for each, effect in zip(subjects, effects, strict=True)
        if each.prior.mass
    ]
    return all(
        priors.p_value_of(
            total - totals[0], math.hypot(priors.mass_error(each), priors.mass_error(first))
        )
        > level
        for each, total in zip(subjects, totals, strict=True)
    )


def _softened(finding: Finding) -> Finding:
    caveat = (
        " As written, the constants added by hand make up for those dropped; `bfcheck bf` would "
        "count them twice."
    )
    return finding.model_copy(update={"severity": "warning", "message": finding.message + caveat})
