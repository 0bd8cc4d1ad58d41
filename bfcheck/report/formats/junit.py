"""JUnit XML: a suite for each document, with a case for its verdict and one for each test."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from bfcheck.base.text import printable
from bfcheck.report.document import Refusal, Report

# Any other verdict is an error: it does not exit 0, so it must not show as green or skipped.
_PROBLEMS = {"": None, "pass": None, "fail": "failure"}


def render(report: Report) -> str:
    root = Element("testsuites", name="bfcheck")
    for each in report.documents:
        suite = SubElement(root, "testsuite", name=each.name)
        subject = "input" if isinstance(each.result, Refusal) else "verdict"
        reasons = "\n".join([*each.summary, *each.causes])
        _add_case(suite, each.name, subject, _PROBLEMS.get(each.verdict, "error"), reasons)
        for group, name, passed, message in each.test_cases:
            _add_case(suite, f"{each.name}.{group}", name, None if passed else "failure", message)
    for element in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{printable(tostring(root, "unicode"))}\n'


def _add_case(suite: Element, group: str, name: str, problem: str | None, message: str) -> None:
    case = SubElement(suite, "testcase", classname=group, name=name)
    if problem:
        SubElement(case, problem, message=message.partition("\n")[0]).text = message
