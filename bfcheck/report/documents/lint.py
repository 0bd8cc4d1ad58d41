"""The document of `bfcheck lint`."""

from collections.abc import Iterator

from bfcheck.base.text import counted
from bfcheck.records.lint import LintResult
from bfcheck.report.document import Annotation, Document, Section, Table, TestCase
from bfcheck.report.numbers import with_error


def lint_document(result: LintResult) -> Document:
    masses = {name: with_error(mass) for name, mass in result.log_prior_mass.items()}
    rows = [[name, masses.get(name, "-")] for name in result.checked] if masses else []
    priors = Table("Priors", ["model", "log mass"], rows, "A normalised prior has 0.", {1})
    found = [finding.severity for finding in result.findings]
    counts = ", ".join(counted(found.count(kind), kind) for kind in ("error", "warning", "note"))
    summary = [f"{counts}." if found else "Nothing was found."]
    if result.verdict == "pass":
        if any(each.rule == "not_checked" for each in result.findings):
            summary.append("Some things were not checked, as said above.")
        summary.append(
            "Lint cannot see a prior that is not the one you meant, or a poor fit by the sampler. "
            "`bfcheck run` can."
        )
    return Document(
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


def annotations_of(result: LintResult) -> list[Annotation]:
    return [Annotation(f.severity, f.file, f.line, f.message) for f in result.findings]


def _test_cases(result: LintResult) -> Iterator[TestCase]:
    """Yields a case for each rule and model that was checked or has an error."""
    errors: dict[tuple[str, str], list[str]]
    errors = {(rule, model): [] for model, rules in result.checked.items() for rule in rules}
    for each in result.errors:
        message = f"{each.file}:{each.line}: {each.message}"
        errors.setdefault((each.rule, each.model), []).append(message)
    for (rule, model), messages in errors.items():
        yield TestCase("lint", f"{rule}: {model}", not messages, "\n".join(messages))
