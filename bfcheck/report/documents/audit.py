"""The document of an audit, which `run`, `report` and `check` give."""

from bfcheck.base.text import counted, listed
from bfcheck.records.lint import Finding
from bfcheck.records.result import AuditResult, Check
from bfcheck.report.document import Annotation, Document, Section, TestCase
from bfcheck.report.documents import audit_plots
from bfcheck.report.documents.audit_tables import audit_tables, is_in_premises
from bfcheck.report.documents.lint import annotations_of
from bfcheck.report.documents.trust import with_premises
from bfcheck.report.methods.audit import audit_methods


def audit_document(result: AuditResult) -> Document:
    source = result.provenance
    design = counted(result.simulations.attempted, "simulation")
    if source.estimator:
        design += f", {source.estimator}, seed {source.seed}"
    annotations = annotations_of(result.lint) if result.lint else []
    # Lint's errors are among the causes already, and the summary may hold other findings.
    findings = result.lint.findings if result.lint else []
    notes = [
        each.sentence
        for each in findings
        if each.severity != "error"
        if not is_in_premises(each.rule, result) or _is_about_skipped_rows(each)
        if not any(each.sentence in line for line in result.summary)
    ]
    if result.verdict != "pass":
        reasons = "\n".join([result.verdict.upper(), *result.summary, *result.causes])
        annotations.insert(0, Annotation("error", source.audit, 1, reasons))
    document = Document(
        result,
        result.name,
        heading=result.name,
        audited=f"{listed(result.models[1:])} against {result.models[0]}: {design}",
        sections=[
            audit_plots.evidence_section(result),
            audit_plots.calibration_section(result),
            Section("Checks", list(audit_tables(result))),
            *audit_plots.rank_sections(result.plots),
        ],
        key_plots=audit_plots.key_plots(result),
        notes=notes + result.notes,
        verdict=result.verdict,
        summary=result.summary,
        causes=result.causes,
        methods=audit_methods(result),
        provenance=source,
        test_cases=[_test_case(check) for check in result.checks],
        annotations=annotations,
    )
    return with_premises(document, result.premises)


def _is_about_skipped_rows(finding: Finding) -> bool:
    """Only the user can tell whether that is meant, and a count in a table is easily missed."""
    return finding.rule == "same_observations" and not finding.undermines


def _test_case(check: Check) -> TestCase:
    message = (
        f"p = {check.p_value:.2g} at a level of {check.level:.2g}; statistic {check.statistic:.4g}"
    )
    return TestCase(check.family, f"{check.name}: {check.subject}", check.passed, message)
