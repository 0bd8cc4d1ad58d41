"""Markdown, for a CI job's summary or a manuscript. The verdict comes first."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from bfcheck.base.text import printable
from bfcheck.report.document import Document, Report, Table, pieces

_SPECIAL = re.compile(r"[\\*\[\]<>|&#!~$@`]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def render(report: Report) -> str:
    blocks = [_table(report.overview)] if report.overview else []
    for document in report.completed:
        blocks += _blocks(document, report.figure_file)
        blocks += (block for part in document.parts for block in _blocks(part))
        if document.references:
            blocks += [f"{'##' if document.parts else '###'} References"]
            blocks += map(_text, document.references)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _blocks(document: Document, figure_file: str | None = None) -> Iterator[str]:
    verdict = document.verdict and f": {document.status}"
    yield f"## {_text(document.title or document.heading or document.name)}{verdict}"
    for paragraph in (" ".join(document.summary), document.lead, *document.paragraphs):
        # Its first characters must not start a list or a horizontal rule.
        yield re.sub(r"^(\d+(?=[.)])|(?=[-+]))", r"\1\\", _text(paragraph))
    yield from (_table(each) for each in document.answers if each.rows)
    if document.causes:
        yield "### Likely causes"
        yield "\n".join(f"{at}. {_text(cause)}" for at, cause in enumerate(document.causes, 1))
    for each in document.findings:
        place = f"{each.file}:{each.line} ({each.rule})"
        yield f"**{each.severity.capitalize()}** at {_text(place)}: {_text(each.message)}"
    yield from (f"**{label}:** {_text(sentence)}" for label, sentence in document.facts)
    yield from (f"Note: {_text(note)}" for note in document.notes)
    yield document.audited and f"Audited: {_text(document.audited)}."
    if figure_file and document.figure.plots:
        yield f"![Figure]({quote(figure_file)})"
        yield _text(document.figure.caption)
    yield from map(_table, document.tables)
    if document.methods:
        yield from ("### Methods", _text(document.methods))


def _table(table: Table) -> str:
    alignment = ["--:" if at in table.numeric else ":--" for at in range(len(table.columns))]
    rows = "\n".join(
        f"| {' | '.join(map(_text, row))} |" for row in (table.columns, alignment, *table.rows)
    )
    return (
        f"### {_text(table.title)}\n\n{rows}\n\n{_text(f'{table.caption} {table.legend}')}".rstrip()
    )


def _text(words: str) -> str:
    """Returns the words on one line, escaped, with what is between backticks as code."""
    return "".join(
        f"<code>{_escaped(part)}</code>" if is_code else _escaped(part)
        for part, is_code in pieces(" ".join(printable(words).split()))
    )


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: _ENTITIES.get(match[0], "\\" + match[0]), text)
