"""Workflow commands that GitHub Actions shows as annotations on the lines of a pull request."""

import os
from collections.abc import Iterator

from bfcheck.records.lint import LintResult
from bfcheck.report.document import Entry, Refused
from bfcheck.text import printable

_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}


def _annotation(level: str, file: str | None, line: int | None, message: str) -> str:
    def escaped(text: str, characters: str) -> str:
        return "".join(
            f"%{ord(each):02X}" if each in characters else each for each in printable(text)
        )

    place = []
    if file:
        from_root = os.path.relpath(file, os.environ.get("GITHUB_WORKSPACE") or ".")
        place = ["file=" + escaped(from_root, "%\n:,"), f"line={line or 1}"]
    return f"::{level} {','.join([*place, 'title=bfcheck'])}::" + escaped(message, "%\n")


def annotations(entry: Entry | LintResult) -> Iterator[str]:
    if isinstance(entry, Refused):
        yield _annotation("error", entry.file, entry.line, entry.message)
        return
    lint = entry if isinstance(entry, LintResult) else entry.lint
    for finding in lint.findings if lint else []:
        yield _annotation(_LEVELS[finding.severity], finding.file, finding.line, finding.message)
    if not isinstance(entry, LintResult) and entry.verdict != "pass":
        yield _annotation(
            "error",
            entry.provenance.audit,
            1,
            "\n".join([entry.verdict.upper(), *entry.summary, *entry.causes]),
        )
