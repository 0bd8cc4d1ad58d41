"""The document of `bfcheck lint`."""

from collections.abc import Iterator

from bfcheck.base.text import counted
from bfcheck.records.lint import LintResult
from bfcheck.records.premise import on_trust, reasons_against
from bfcheck.report.document import Annotation, Document, Section, Table, TestCase
from bfcheck.report.documents.trust import with_premises
from bfcheck.report.numbers import with_error


def lint_document(result: LintResult) -> Document:
    masses = {name: with_error(mass) for name, mass in result.log_prior_mass.items()}
    rows = [[name, masses.get(name, "-")] for name in result.checked] if masses else []
    priors = Table("Priors", ["model", "log mass"], rows, "A normalised prior has 0.", {1})
    found = [finding.severity for finding in result.findings]
    counts = ", ".join(counted(found.count(kind), kind) for kind in ("error", "warning", "note"))
    opening = f"{counts}." if found else "No rule found a fault."
    summary = [" ".join([opening, *on_trust(result.premises)]), *_unknown(result)]
    if result.verdict == "pass":
        summary.append(
            "Lint cannot see a prior that is not the one you meant, or a poor fit by the sampler. "
            "`bfcheck run` can."
        )
    document = Document(
        result,
        result.name,
        heading=result.name,
        sections=[Section(tables=[priors])],
        findings=result.findings,
        notes=result.notes,
        verdict=result.verdict,
        summary=summary,
        test_cases=list(_test_cases(result)),
        annotations=annotations_of(result),
    )
    return with_premises(document, result.premises)


def _unknown(result: LintResult) -> list[str]:
    """Says why each unknown premise is so, unless a finding has said it."""
    by_finding = "The warnings leave the premise “{}” unknown."
    return reasons_against(
        each.model_copy(update={"detail": by_finding.format(each.name)}) if each.rules else each
        for each in result.premises
        if each.status == "unknown"
    )


def annotations_of(result: LintResult) -> list[Annotation]:
    return [Annotation(f.severity, f.file, f.line, f.message) for f in result.findings]


def _test_cases(result: LintResult) -> Iterator[TestCase]:
    """Yields a case for each rule and model that was checked or has an error."""
    errors: dict[tuple[str, str], list[str]]
    errors = {(rule, model): [] for model, rules in result.checked.items() for rule in rules}
    for each in result.errors:
        errors.setdefault((each.rule, each.model), []).append(each.sentence)
    for (rule, model), messages in errors.items():
        yield TestCase("lint", f"{rule}: {model}", not messages, "\n".join(messages))
