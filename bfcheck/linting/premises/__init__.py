"""Decides each premise. A rule's finding can speak against one, but silence establishes nothing."""

from collections.abc import Sequence
from types import ModuleType

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.premises import engine, likelihood, prior, sample_space
from bfcheck.linting.premises.grounds import Shown
from bfcheck.linting.rule import Comparison
from bfcheck.linting.rules import RULES
from bfcheck.records.lint import Finding
from bfcheck.records.premise import Premise, PremiseName, PremiseStatus

LINT_IS_OFF = "Lint was turned off, with `lint: false` or `--no-lint`."
_OF_EACH_MODEL: dict[PremiseName, ModuleType] = {
    "engine": engine,
    "prior": prior,
    "likelihood": likelihood,
}


def premises_of(comparison: Comparison, findings: Sequence[Finding]) -> list[Premise]:
    premises = [
        _decided(name, model, comparison, findings)
        for name in _OF_EACH_MODEL
        for model in comparison.models
    ]
    if comparison.models[1:]:
        premises.append(_decided("sample_space", None, comparison, findings))
    return premises


def unmeasured(models: Sequence[str], assumed: Sequence[PremiseName], why: str) -> list[Premise]:
    """Returns lint's premises of models on which nothing was measured."""
    names: list[PremiseName] = [*_OF_EACH_MODEL, "sample_space"]
    return [
        Premise(
            name=name, model=model, status="assumed" if name in assumed else "unknown", detail=why
        )
        for name in names
        for model in (models if name in _OF_EACH_MODEL else [None])
    ]


def premise_of(finding: Finding, comparison: Comparison) -> PremiseName | None:
    """A doubt always leaves some premise open: by default, that the likelihood is a density."""
    name = finding.premise or RULES[finding.rule].premise
    if name == "sample_space" and not comparison.models[1:]:
        return "likelihood"
    return name or ("likelihood" if finding.casts_doubt else None)


def is_idle(finding: Finding, comparison: Comparison) -> bool:
    """Whether its fault is only a constant, where the programs only simulate."""
    is_constant = bool(finding.log_bf_shift) and not finding.changes_shape
    return is_constant and not comparison.counts_constants


def _decided(
    name: PremiseName,
    model: LintedModel | None,
    comparison: Comparison,
    findings: Sequence[Finding],
) -> Premise:
    against = [
        each
        for each in findings
        if each.undermines and not is_idle(each, comparison)
        if premise_of(each, comparison) == name and (model is None or each.model == model.name)
    ]
    if against:
        is_violated = any(each.severity == "error" for each in against)
        status: PremiseStatus = "violated" if is_violated else "unknown"
        detail = " ".join(dict.fromkeys(each.sentence for each in against))
    else:
        status, detail = _by_measurements(name, model, comparison)
    if status == "unknown" and name in comparison.assumed:
        status = "assumed"
    return Premise(
        name=name,
        model=model.name if model else None,
        status=status,
        detail=detail,
        rules=[each.rule for each in against],
    )


def _by_measurements(
    name: PremiseName, model: LintedModel | None, comparison: Comparison
) -> tuple[PremiseStatus, str]:
    if model is None:
        grounds = sample_space.grounds(comparison)
    elif comparison.is_linted:
        grounds = _OF_EACH_MODEL[name].grounds(model, comparison)
    else:
        return "assumed", LINT_IS_OFF
    if isinstance(grounds, Shown):
        return "established", grounds.sentence
    return ("unknown", grounds.sentence) if comparison.is_linted else ("assumed", LINT_IS_OFF)
