"""How a document says what its result rests on, and whether to trust it."""

from collections.abc import Sequence
from typing import Protocol

from bfcheck.records.premise import Premise, label_of
from bfcheck.report.document import Document, Section, Status, Table, TestCase

UNTRUSTED = "This estimate cannot be trusted."
_IN_BRIEF = {
    "violated": "It does not hold. The verdict says why.",
    "unknown": "It was not shown to hold. The verdict says why.",
    "assumed": "It was taken on trust.",
}
_EXPLAINED = {
    "engine": "`engine`: the software computes the density that the program states.",
    "prior": "`prior`: each prior integrates to 1, and does not depend on the outcome.",
    "likelihood": "`likelihood`: each is a probability distribution of the outcome.",
    "sample_space": "`sample_space`: all models explain the same observations.",
    "integral": "`integral`: a second route confirms each evidence.",
}


class Remarked(Protocol):
    @property
    def premises(self) -> list[Premise]: ...
    @property
    def warnings(self) -> list[str]: ...
    @property
    def cautions(self) -> list[str]: ...
    @property
    def notes(self) -> list[str]: ...


def advice(remedies: Sequence[str]) -> list[str]:
    return [f"Likely remedy for {each}" for each in remedies]


def marked(table: Table) -> Table:
    return table._replace(title=f"{table.title} (cannot be trusted)")


def with_premises(document: Document, premises: Sequence[Premise]) -> Document:
    """Adds their table, and why any were assumed. The verdict has what speaks against one."""
    alike: dict[tuple[str, str, str], list[Premise]] = {}
    for each in premises:
        cell = _IN_BRIEF.get(each.status, each.detail)
        alike.setdefault((each.name, each.status, cell), []).append(each)
    rows = [[label_of(x, premises), Status(status), cell] for (_, status, cell), x in alike.items()]
    legend = " ".join(_EXPLAINED[x] for x in dict.fromkeys(each.name for each in premises))
    table = Table("Premises", ["premise", "status", "detail"], rows, legend=legend)
    assumed = [each for each in premises if each.status == "assumed"]
    reasons = dict.fromkeys(each.detail for each in assumed)
    cases = [
        TestCase("premises", f"{x.name}: {x.model or 'all models'}, assumed", True, x.detail)
        for x in assumed
    ]
    return document._replace(
        sections=_with_first(table, document.sections) if rows else document.sections,
        facts=[*(("Assumed", each) for each in reasons), *document.facts],
        test_cases=[*document.test_cases, *cases],
    )


def _with_first(table: Table, sections: Sequence[Section]) -> list[Section]:
    """It joins the first section, if that has tables."""
    if sections and sections[0].tables:
        return [sections[0]._replace(tables=[table, *sections[0].tables]), *sections[1:]]
    return [Section(tables=[table]), *sections]


def with_remarks(
    document: Document, result: Remarked, reasons: list[str], remedies: Sequence[str] = ()
) -> Document:
    """`reasons` are what to say if the result has warnings."""
    cautions = [] if result.premises else result.cautions  # As stored before there were premises.
    return with_premises(document, result.premises)._replace(
        notes=[*document.notes, *result.notes, *cautions],
        verdict="warning" if result.warnings else "",
        summary=[*reasons, *advice(remedies)] if result.warnings else [],
    )
