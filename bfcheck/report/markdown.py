"""Markdown, for a CI job's summary."""

import re
from collections.abc import Iterator, Sequence

from bfcheck.records.result import AuditResult
from bfcheck.report import audit_tables
from bfcheck.report.document import Entry, Table
from bfcheck.text import printable

_SPECIAL = re.compile(r"[\\*\[\]<>|&#!~$@`]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def _text(words: str) -> str:
    escaped = [
        _SPECIAL.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), part)
        for part in re.split(r"`([^`]+)`", " ".join(printable(words).split()))
    ]
    return "".join(f"<code>{part}</code>" if at % 2 else part for at, part in enumerate(escaped))


def _table(table: Table) -> str:
    alignment = ["--:" if at in table.numeric else ":--" for at in range(len(table.columns))]
    rows = [
        list(map(_text, table.columns)),
        alignment,
        *(list(map(_text, row)) for row in table.rows),
    ]
    lines = [
        f"### {_text(table.title)}",
        "",
        *(f"| {' | '.join(row)} |" for row in rows),
        "",
        _text(table.caption),
    ]
    return "\n".join(lines).rstrip()


def _audit(result: AuditResult) -> Iterator[str]:
    yield f"## {_text(result.name)}: {result.verdict.upper()}"
    yield _text(" ".join(result.summary))
    if result.causes:
        yield "### Likely causes"
        yield "\n".join(f"{at}. {_text(cause)}" for at, cause in enumerate(result.causes, 1))
    yield from (f"Note: {_text(remark)}" for remark in audit_tables.remarks(result))
    yield f"Audited: {_text(audit_tables.headline(result))}."
    yield from map(_table, audit_tables.audit_tables(result))


def render_markdown(entries: Sequence[Entry]) -> str:
    parts = [_table(audit_tables.overview(entries))] if len(entries) > 1 else []
    parts += [part for entry in entries if isinstance(entry, AuditResult) for part in _audit(entry)]
    return "\n\n".join(parts) + "\n"
