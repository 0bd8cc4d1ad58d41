"""What a report shows, in no particular format.

All text is plain, apart from `code` between backticks. Each format escapes it as it needs to.
"""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from bfcheck.records.base import Record
from bfcheck.records.lint import Finding
from bfcheck.records.result import Provenance
from bfcheck.report.plot import Plot, lettered, panel_letter
from bfcheck.report.references import references_in

# Code starts at the start of a word. The second form is that of `text.quoted`.
_CODE = re.compile(r"(?<![\w`])(?:`([^`]+)`|(``+) (.+?) \2(?!`))")


def pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Yields the parts of a text, each with whether it is code."""
    done = 0
    for code in _CODE.finditer(text):
        yield text[done : code.start()], False
        yield code[1] or code[3], True
        done = code.end()
    yield text[done:], False


class Status(str):
    """A verdict such as `pass` or `WARNING`, perhaps followed by a figure. Formats colour it."""

    verdict: str

    def __new__(cls, word: str, figure: str = "") -> "Status":
        status = super().__new__(cls, f"{word} {figure}" if figure else word)
        status.verdict = word.lower()
        return status


class Table(NamedTuple):
    """A table of text. One without rows is not shown."""

    title: str
    columns: list[str]
    rows: list[list[str]]
    caption: str = ""
    numeric: Container[int] = ()
    """The columns to align on the right."""
    legend: str = ""
    """Explains the columns, in a report that others will read. A terminal leaves it out."""


class Section(NamedTuple):
    """Tables, or plots with a caption. Only formats that can show figures use its title."""

    title: str = ""
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()
    caption: str = ""


class Figure(NamedTuple):
    """The plots that sum a result up, as the lettered panels of one picture."""

    plots: Sequence[Plot] = ()
    captions: Sequence[str] = ()
    """One for each plot. Neighbours may share theirs."""

    @property
    def caption(self) -> str:
        sentences, start = [], 0
        for text, alike in groupby(self.captions):
            end = start + len(list(alike))
            letters = "–".join(dict.fromkeys(map(panel_letter, (start, end - 1))))
            sentences.append(f"{letters} {text}" if self.plots[1:] else text)
            start = end
        return " ".join(sentences)

    @property
    def lettered(self) -> Sequence[Plot]:
        return lettered(self.plots)

    def then(self, other: "Figure") -> "Figure":
        return Figure([*self.plots, *other.plots], [*self.captions, *other.captions])

    @staticmethod
    def of(plots: Sequence[Plot], caption: str) -> "Figure":
        return Figure(plots, [caption] * len(plots))


class TestCase(NamedTuple):
    """Something that passed or failed, for a CI system's test report."""

    group: str
    name: str
    passed: bool
    message: str


class Annotation(NamedTuple):
    """A message about a line of a file, for a CI system to show there."""

    severity: str
    file: str | None
    line: int | None
    message: str


class Refusal(Record):
    """The result of an audit that could not be run, because of bad input."""

    verdict: str = "error"
    name: str
    message: str
    file: str | None = None
    line: int | None = None


class Document(NamedTuple):
    """One result, as readers see it. Formats leave out the parts that are empty."""

    result: Record
    name: str
    """A short name, for file names, page titles and lists of results."""
    heading: str = ""
    """The first line in a terminal. Where it is empty, other formats use the name."""
    title: str = ""
    """Takes the heading's place in a report that others will read."""
    audited: str = ""
    """One line on the models and simulations of an audit."""
    lead: str = ""
    """The result in one sentence, for the formats in which it comes before the tables."""
    paragraphs: Sequence[str] = ()
    answers: Sequence[Table] = ()
    """The tables of the result itself. A terminal ends with them, and a report opens with them."""
    sections: Sequence[Section] = ()
    key_plots: Sequence[Plot] = ()
    """The few plots that a terminal has room for."""
    figure: Figure = Figure()
    findings: Sequence[Finding] = ()
    notes: Sequence[str] = ()
    facts: Sequence[tuple[str, str]] = ()
    """Labelled sentences that stand out more than notes do."""
    verdict: str = ""
    """One of pass, fail, inconclusive, warning and error."""
    summary: Sequence[str] = ()
    """The reasons for the verdict."""
    gist: str = ""
    """The conclusion of an analysis, which has no verdict unless it cannot be trusted."""
    causes: Sequence[str] = ()
    methods: str = ""
    provenance: Provenance | None = None
    test_cases: Sequence[TestCase] = ()
    annotations: Sequence[Annotation] = ()
    """The verdict's comes first, if it has one."""
    parts: Sequence["Document"] = ()
    """Stored results that follow it in HTML and Markdown, to make one supplement."""

    @property
    def status(self) -> Status:
        return Status(self.verdict.upper())

    @property
    def references(self) -> list[str]:
        return references_in(" ".join(each.methods for each in (self, *self.parts)))

    @property
    def panels(self) -> Sequence[Plot]:
        """The plots of the combined figure."""
        return self.figure.plots or self.key_plots

    @property
    def tables(self) -> list[Table]:
        return [table for section in self.sections for table in section.tables if table.rows]


class Report(NamedTuple):
    """The documents that one command gives, which is what a format renders."""

    documents: Sequence[Document]
    stored: Sequence[Path] = ()
    """Where they are stored, with any simulations behind them."""
    figure_file: str | None = None
    """Where the combined figure was written, from the folder of the file that is being rendered."""

    @property
    def completed(self) -> list[Document]:
        """The documents other than refusals, which appear only in the overview."""
        return [each for each in self.documents if not isinstance(each.result, Refusal)]

    @property
    def overview(self) -> Table | None:
        """A row for each document, if there are several."""
        rows = [
            [each.name, each.status, (each.causes or each.summary or [each.gist])[0]]
            for each in self.documents
        ]
        if len(rows) < 2:
            return None
        if any(each.gist for each in self.documents):
            return Table("All analyses", ["analysis", "problem", "result"], rows)
        return Table("All audits", ["audit", "verdict", "why"], rows)

    @property
    def verdict(self) -> str:
        """The worst verdict. A document without one counts as a pass."""
        order = ["error", "fail", "inconclusive", "warning", "pass"]
        return min((each.verdict or "pass" for each in self.documents), key=order.index)
