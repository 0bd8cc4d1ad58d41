"""Adds the stored audit and analyses to the document of `bf`, to make one supplement."""

from bfcheck.base.text import counted
from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.design import DesignResult
from bfcheck.records.premise import on_trust
from bfcheck.records.sensitivity import SensitivityResult
from bfcheck.report.document import Document, Figure, Section, Table
from bfcheck.report.documents.audit import audit_document
from bfcheck.report.documents.audit_plots import summary_figure
from bfcheck.report.documents.design import design_document
from bfcheck.report.documents.sensitivity import sensitivity_document
from bfcheck.report.methods.analyses import but_with, true_value_sentences

_PROVENANCE = ("files", "versions", "seed", "constants")


def as_supplement(document: Document, result: BayesFactorResult) -> Document:
    """The audit comes last, since it is the longest."""
    facts, parts, figure = list(document.facts), [], document.figure
    if audit := result.audit:
        size, caveat = counted(audit.simulations, "simulation"), but_with(audit.differences)
        verdict = f"{audit.verdict.upper()}, on {size} in {audit.folder}{caveat}."
        facts.append(("Audit", " ".join([verdict, *on_trust(audit.premises)])))
    for each in result.analyses:
        if isinstance(each.result, SensitivityResult):
            label, title = "Sensitivity", "Prior sensitivity"
            part, sentences = sensitivity_document(each.result, is_part=True), []
        elif isinstance(each.result, DesignResult):
            label, title = "Design", "Design analysis"
            part = design_document(each.result, is_part=True)
            rule = f"Evidence counts from a Bayes factor of {each.result.threshold:g}."
            sentences = [rule, *true_value_sentences(each.result)]
        else:
            continue
        figure = figure.then(part.figure)
        parts.append(part := _part(part, document, title, each.differences))
        facts.append(
            (label, " ".join([*part.summary[:1], *sentences, part.gist, *part.paragraphs]))
        )
    if audit and audit.result:
        part = audit_document(audit.result)
        parts.append(_part(part, document, "Audit of the computation", audit.differences))
        figure = figure.then(summary_figure(audit.result))
    return document._replace(facts=facts, parts=parts, figure=figure)


def _new_tables(section: Section, whole: Document) -> list[Table]:
    """A legend is given once."""
    legends = {each.legend for each in whole.tables}
    tables = (each for each in section.tables if each not in whole.tables)
    return [each._replace(legend="") if each.legend in legends else each for each in tables]


def _part(document: Document, whole: Document, heading: str, differences: list[str]) -> Document:
    """Leaves out what the whole has already, such as its plots."""
    own, other = document.provenance, whole.provenance
    is_same = own and other and all(getattr(own, x) == getattr(other, x) for x in _PROVENANCE)
    caveat = f"This was computed for the same models{but_with(differences)}."
    return document._replace(
        heading=heading,
        paragraphs=[caveat] if differences else [],
        sections=[each._replace(tables=_new_tables(each, whole)) for each in document.sections],
        figure=Figure(),
        notes=[each for each in document.notes if each not in whole.notes],
        provenance=None if is_same else own,
    )
