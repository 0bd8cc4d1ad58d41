"""Turns results into documents. To add a kind of result, write its function and list it here."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from bfcheck.records.base import Record
from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.design import DesignResult
from bfcheck.records.evidence import Evidence, EvidenceResult
from bfcheck.records.export import Export
from bfcheck.records.installation import CacheContents, Installation
from bfcheck.records.lint import LintResult
from bfcheck.records.replay import Replay
from bfcheck.records.result import AuditResult
from bfcheck.records.sensitivity import SensitivityResult
from bfcheck.report.document import Document, Refusal, Report
from bfcheck.report.documents import audit, bayes_factor, design, lint, sensitivity, short

_BUILDERS: dict[type[Record], Callable[[Any], Document]] = {
    AuditResult: audit.audit_document,
    BayesFactorResult: bayes_factor.bayes_factor_document,
    SensitivityResult: sensitivity.sensitivity_document,
    DesignResult: design.design_document,
    EvidenceResult: short.evidence_document,
    Evidence: short.bare_evidence_document,
    LintResult: lint.lint_document,
    Replay: short.replay_document,
    Installation: short.installation_document,
    Export: short.export_document,
    CacheContents: short.cache_document,
    Refusal: short.refusal_document,
}


def document_of(result: Record) -> Document:
    return _BUILDERS[type(result)](result)


def report_of(results: Iterable[Record], stored: Sequence[Path]) -> Report:
    """Several analyses of one audit are told apart by the files that they are `stored` in."""
    documents = [document_of(each) for each in results]
    for at, each in enumerate(documents):
        if len(stored) > 1 and isinstance(each.result, SensitivityResult | DesignResult):
            path = stored[at]
            documents[at] = each._replace(name=path.stem, heading=f"{each.heading}, {path.name}")
    return Report(documents, stored)
