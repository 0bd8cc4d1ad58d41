"""Adds the stored audit and analyses to the document of `bf`, to make one supplement."""

from bfcheck.base.text import counted, listed
from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.design import DesignResult
from bfcheck.records.sensitivity import SensitivityResult
from bfcheck.report.document import Document, Figure
from bfcheck.report.documents.audit import audit_document
from bfcheck.report.documents.audit_plots import summary_figure
from bfcheck.report.documents.design import design_document
from bfcheck.report.documents.sensitivity import sensitivity_document
from bfcheck.report.methods.analyses import true_value_sentences

_PROVENANCE = ("files", "versions", "seed", "constants")


def as_supplement(document: Document, result: BayesFactorResult) -> Document:
    """The audit comes last, since it is the longest."""
    facts, parts, figure = list(document.facts), [], document.figure
    last, of_audit = list[Document](), Figure()
    if audit := result.audit:
        size, caveat = counted(audit.simulations, "simulation"), _caveat(audit.differences)
        facts.append(("Audit", f"{audit.verdict.upper()}, on {size} in {audit.folder}{caveat}."))
        if audit.result:
            last = [
                _part(audit_document(audit.result), document, "Audit of the computation", caveat)
            ]
            of_audit = summary_figure(audit.result)
    for each in result.analyses:
        if isinstance(each.result, SensitivityResult):
            label, title = "Sensitivity", "Prior sensitivity"
            part, sentences = (
                sensitivity_document(each.result, is_part=True),
                [each.result.conclusion],
            )
        elif isinstance(each.result, DesignResult):
            label, title = "Design", "Design analysis"
            part = design_document(each.result, is_part=True)
            rule = f"Evidence counts from a Bayes factor of {each.result.threshold:g}."
            sentences = [rule, *true_value_sentences(each.result), *each.result.conclusion]
        else:
            continue
        caveat = _caveat(each.differences)
        facts.append((label, " ".join([*part.summary[:1], *sentences, *_stored_with(caveat)])))
        parts.append(_part(part, document, title, caveat))
        figure = figure.then(part.figure)
    return document._replace(facts=facts, parts=[*parts, *last], figure=figure.then(of_audit))


def _caveat(differences: list[str]) -> str:
    return f", but with {listed(differences)}" * bool(differences)


def _stored_with(caveat: str) -> list[str]:
    return [f"This was computed for the same models{caveat}."] * bool(caveat)


def _part(document: Document, whole: Document, heading: str, caveat: str) -> Document:
    """Leaves out what the whole has already, such as its plots."""
    own, other = document.provenance, whole.provenance
    is_same = own and other and all(getattr(own, x) == getattr(other, x) for x in _PROVENANCE)
    return document._replace(
        heading=heading,
        paragraphs=_stored_with(caveat),
        figure=Figure(),
        notes=[each for each in document.notes if each not in whole.notes],
        provenance=None if is_same else own,
    )
