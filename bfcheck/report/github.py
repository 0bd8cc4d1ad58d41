"""Workflow commands that GitHub Actions shows as annotations on the lines of a pull request."""

import os

from bfcheck.report.document import Annotation
from bfcheck.text import printable


def workflow_command(annotation: Annotation) -> str:
    severity, file, line, message = annotation
    properties = "title=bfcheck"
    if file:
        from_root = os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE") or ".")
        properties = f"file={_escaped(from_root, ':,')},line={line or 1},{properties}"
    return f"::{'notice' if severity == 'note' else severity} {properties}::{_escaped(message)}"


def _escaped(text: str, also: str = "") -> str:
    return printable(text).translate({ord(each): f"%{ord(each):02X}" for each in f"%\n{also}"})
