"""All rules on all models, as one result."""

import math
from collections.abc import Sequence

import numpy as np

from bfcheck.linting import alone
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.premises import is_idle, premise_of, premises_of
from bfcheck.linting.rule import Comparison
from bfcheck.linting.rules import RULES
from bfcheck.linting.rules import prior_mass as priors
from bfcheck.linting.rules.simulator_density import constant_offset
from bfcheck.records.lint import Finding, LintResult, Measured
from bfcheck.records.premise import Premise
from bfcheck.records.result import Verdict

_SEVERITIES = ("error", "warning", "note")
_EVEN_WITHOUT_LINT = ("same_observations", "outcome_scale")


def apply_rules(name: str, comparison: Comparison, notes: Sequence[str] = ()) -> LintResult:
    models, level = comparison.models, comparison.level
    rules = [x for x in RULES.values() if comparison.is_linted or x.name in _EVEN_WITHOUT_LINT]
    findings = [finding for rule in rules for finding in rule.findings(comparison)]
    if not models[1:]:
        findings += alone.findings_of(models[0], level)
    if comparison.drops_constants and _faults_cancel(models, level):
        findings = [
            _softened(each) if each.severity == "error" and each.log_bf_shift else each
            for each in findings
        ]
    findings.sort(key=lambda finding: _SEVERITIES.index(finding.severity))
    premises = premises_of(comparison, findings)
    findings = [_as_it_counts(each, comparison) for each in findings]
    return LintResult(
        name=name,
        verdict=_verdict(premises, findings),
        premises=premises,
        log_prior_mass={
            each.name: Measured(estimate=each.prior.mass.estimate, mcse=each.prior.mass.mcse)
            for each in models
            if each.prior.mass and not each.prior.improper
        },
        log_joint_mass={each.name: mass for each in models if (mass := _joint_mass(each))},
        simulator_offset={each.name: one for each in models if (one := constant_offset(each))},
        findings=findings,
        notes=list(notes),
        checked={each.name: _rules_applied(each, comparison, findings) for each in models},
    )


def _as_it_counts(finding: Finding, comparison: Comparison) -> Finding:
    """A doubt that the user has overruled is a plain warning, as is a fault that is idle."""
    is_overruled = finding.casts_doubt and premise_of(finding, comparison) in comparison.assumed
    if finding.undermines and (is_overruled or is_idle(finding, comparison)):
        return finding.model_copy(update={"severity": "warning", "casts_doubt": False})
    return finding


def _verdict(premises: Sequence[Premise], findings: Sequence[Finding]) -> Verdict:
    if any(each.severity == "error" for each in findings):
        return "fail"
    return "pass" if all(each.holds for each in premises) else "inconclusive"


def _joint_mass(model: LintedModel) -> Measured | None:
    mass, likelihood = model.prior.mass, model.likelihood
    if not mass or model.prior.improper or likelihood.log_mass is None or not likelihood.method:
        return None
    error = math.hypot(priors.mass_error(model), likelihood.error)
    return Measured(estimate=mass.estimate + likelihood.log_mass, mcse=error)


def _rules_applied(
    model: LintedModel, comparison: Comparison, findings: list[Finding]
) -> list[str]:
    faulted = {
        each.rule for each in findings if (each.model, each.severity) == (model.name, "error")
    }
    applied = [
        name
        for name, rule in RULES.items()
        if name in faulted or rule.applies_to(model, comparison)
    ]
    # The stored format lists the prior's mass first.
    return sorted(applied, key=lambda name: name != priors.RULE.name)


def _faults_cancel(models: Sequence[LintedModel], level: float) -> bool:
    """Whether the programs add back by hand what `~` drops, and so are right as written."""
    if len(priors.comparable(models)) < len(models) or not all(each.dropped for each in models):
        return False
    first = models[0]
    effects = [np.array(each.dropped) - first.dropped for each in models]
    if max(np.ptp(each) for each in effects) > NEGLIGIBLE or np.abs(effects).max() < NEGLIGIBLE:
        return False
    totals = np.array([each.prior.mass.estimate for each in models if each.prior.mass])
    totals += [effect[0] for effect in effects]
    errors = [math.hypot(priors.mass_error(each), priors.mass_error(first)) for each in models]
    return min(map(priors.p_value_of, totals - totals[0], errors)) > level


def _softened(finding: Finding) -> Finding:
    caveat = (
        " As written, the constants added by hand make up for those dropped; `bfcheck bf` would "
        "count them twice."
    )
    return finding.model_copy(update={"severity": "warning", "message": finding.message + caveat})
