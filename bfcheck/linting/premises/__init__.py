"""Decides each premise. A rule's finding can speak against one, but silence establishes nothing."""

from collections.abc import Iterator, Sequence

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.premises import engine, likelihood, prior, sample_space
from bfcheck.linting.premises.grounds import Grounds, Shown
from bfcheck.linting.rule import Comparison
from bfcheck.linting.rules import RULES
from bfcheck.records.lint import Finding
from bfcheck.records.premise import Premise, PremiseName, PremiseStatus

_OF_EACH_MODEL = {"engine": engine, "prior": prior, "likelihood": likelihood}


def premises_of(comparison: Comparison, findings: Sequence[Finding]) -> list[Premise]:
    return list(_premises(comparison, findings))


def _premises(comparison: Comparison, findings: Sequence[Finding]) -> Iterator[Premise]:
    name: PremiseName
    for name in ("engine", "prior", "likelihood"):
        for model in comparison.models:
            grounds = _OF_EACH_MODEL[name].grounds(model, comparison)
            yield _decided(name, model, grounds, comparison, findings)
    if comparison.models[1:]:
        grounds = sample_space.grounds(comparison)
        yield _decided("sample_space", None, grounds, comparison, findings)


def _decided(
    name: PremiseName,
    model: LintedModel | None,
    grounds: Grounds,
    comparison: Comparison,
    findings: Sequence[Finding],
) -> Premise:
    against = [
        each
        for each in findings
        if each.undermines and RULES[each.rule].premise == name
        if model is None or each.model == model.name
    ]
    status: PremiseStatus = "established" if isinstance(grounds, Shown) else "unknown"
    detail = grounds.sentence
    if against:
        status = "violated" if any(each.severity == "error" for each in against) else "unknown"
        detail = " ".join(dict.fromkeys(each.sentence for each in against))
    if status == "unknown" and name in comparison.assumed:
        status = "assumed"
    return Premise(name=name, model=model.name if model else None, status=status, detail=detail)
