"""Text for a terminal. The verdict comes last, and it all reads the same without colour."""

import io
import re
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from bfcheck.base.text import printable
from bfcheck.report import terminal_plots
from bfcheck.report.document import Document, Report, Status, Table

_STYLES = {
    **dict.fromkeys(("pass", "ok", "established"), "green"),
    **dict.fromkeys(("fail", "error", "broken", "violated"), "bold red"),
    **dict.fromkeys(("inconclusive", "warning", "unknown", "assumed"), "yellow"),
}


def render(
    report: Report, width: int = 80, colour: bool = False, plots: bool = True, overview: bool = True
) -> str:
    buffer = io.StringIO()
    console = Console(
        file=buffer, width=width, force_terminal=colour, no_color=not colour, legacy_windows=False
    )
    parts = [part for each in report.completed for part in _document(each, width, plots)]
    if overview and report.overview:
        parts += _table(report.overview)
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, Text) and part.no_wrap)
    text = "\n".join(line.rstrip() for line in buffer.getvalue().splitlines()).rstrip()
    # GitHub Actions would obey a line that starts with two colons.
    return re.sub(r"(?m)^( *):(?=:)", r"\1: ", text) + "\n"


def _document(document: Document, width: int, plots: bool) -> Iterator[RenderableType]:
    """Yields the parts to print, with "" for a blank line."""
    if document.heading:
        yield _text(document.heading, "bold underline")
    yield from map(_text, filter(None, [document.audited, *document.paragraphs]))
    for table in (x for x in (*document.tables, *document.answers) if x.rows):
        yield from _table(table)
    shown = document.key_plots if plots else ()
    pictures = [
        _text(each, no_wrap=True) for plot in shown for each in terminal_plots.pictures(plot)
    ]
    in_a_row = max(1, width // terminal_plots.WIDTH)
    for start in range(0, len(pictures), in_a_row):
        row = RichTable.grid(padding=(0, 1))
        row.add_row(*pictures[start : start + in_a_row])
        yield from ("", row)
    for each in document.findings:
        place = _text(f"{each.file}:{each.line}: ", "bold", no_wrap=True)
        yield from ("", place + _cell(Status(each.severity)) + _text(f" ({each.rule})"))
        yield _labelled([(" ", each.message)])
    notes = [("Note:", note) for note in document.notes]
    facts = [(f"{label}:", sentence) for label, sentence in document.facts]
    verdict = [("" if at else document.status, x) for at, x in enumerate(document.summary)]
    for items in filter(None, (notes, facts, verdict)):
        yield from ("", _labelled(items))
    if document.causes:
        yield from (
            "",
            _text("Likely causes" if len(document.causes) > 1 else "Likely cause", "bold"),
        )
        yield _labelled((f"{at}.", cause) for at, cause in enumerate(document.causes, 1))
    yield ""


def _table(table: Table) -> Iterator[RenderableType]:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    for at, column in enumerate(table.columns):
        is_numeric = at in table.numeric
        drawn.add_column(_text(column), justify="right" if is_numeric else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*map(_cell, row))
    yield from ("", _text(table.title, "bold"), drawn)
    if table.caption:
        yield _text(table.caption, "dim")


def _labelled(items: Iterable[tuple[str, str]]) -> RichTable:
    """Returns sentences that wrap beside their labels."""
    grid = RichTable.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    for label, sentence in items:
        grid.add_row(_cell(label), _text(sentence))
    return grid


def _cell(words: str) -> Text:
    return _text(words, _STYLES.get(words.verdict, "") if isinstance(words, Status) else "")


def _text(words: str, style: str = "", no_wrap: bool | None = None) -> Text:
    """Returns the words as `Text`, so that rich reads none of them as markup."""
    return Text(printable(words), style, no_wrap=no_wrap)
