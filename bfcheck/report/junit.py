"""JUnit XML: a suite for each audit, a case for each check, and one for the verdict."""

from collections.abc import Sequence
from xml.etree import ElementTree

from bfcheck.records.result import AuditResult
from bfcheck.report.document import Entry
from bfcheck.text import printable


def render_junit(entries: Sequence[Entry]) -> str:
    root = ElementTree.Element("testsuites", name="bfcheck")
    for entry in entries:
        suite = ElementTree.SubElement(root, "testsuite", name=entry.name)
        if not isinstance(entry, AuditResult):
            _case(suite, entry.name, "input", "error", entry.message)
            continue
        # An inconclusive audit fails the gate, so it must not show as green or skipped.
        problem = {"pass": None, "fail": "failure", "inconclusive": "error"}[entry.verdict]
        _case(suite, entry.name, "verdict", problem, "\n".join([*entry.summary, *entry.causes]))
        for check in entry.checks:
            message = (
                f"p = {check.p_value:.2g} at a level of {check.level:.2g}; statistic "
                f"{check.statistic:.4g}"
            )
            _case(
                suite,
                f"{entry.name}.{check.family}",
                f"{check.name}: {check.subject}",
                None if check.passed else "failure",
                message,
            )
    for element in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        + printable(ElementTree.tostring(root, "unicode"))
        + "\n"
    )


def _case(
    suite: ElementTree.Element, group: str, name: str, problem: str | None, message: str
) -> None:
    case = ElementTree.SubElement(suite, "testcase", classname=group, name=name)
    if problem:
        ElementTree.SubElement(case, problem, message=message.partition("\n")[0]).text = message
