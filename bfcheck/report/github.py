"""Workflow commands that GitHub Actions shows as annotations on the lines of a pull request."""

import os
from pathlib import Path

from bfcheck.base.paths import relative
from bfcheck.base.text import printable
from bfcheck.report.document import Annotation, Report


def workflow_commands(report: Report) -> list[str]:
    """Puts each audit's verdict before any finding, since GitHub keeps ten of each severity."""
    verdicts = [first for each in report.documents for first in each.annotations[:1]]
    findings = [other for each in report.documents for other in each.annotations[1:]]
    return list(map(workflow_command, verdicts + findings))


def workflow_command(annotation: Annotation) -> str:
    severity, file, line, message = annotation
    properties = "title=bfcheck"
    if file:
        from_root = relative(Path(file), Path(os.environ.get("GITHUB_WORKSPACE", "")))
        properties = f"file={_escaped(from_root, ':,')},line={line or 1},{properties}"
    return f"::{'notice' if severity == 'note' else severity} {properties}::{_escaped(message)}"


def _escaped(text: str, also: str = "") -> str:
    return printable(text).translate({ord(each): f"%{ord(each):02X}" for each in f"%\n{also}"})
