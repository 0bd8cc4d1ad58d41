"""Tables of plain text, which the terminal, Markdown and HTML each lay out in their own way."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from bfcheck.records.result import AuditResult, Interval

PASS, FAIL = "pass", "FAIL"


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[list[str]]
    caption: str = ""
    numeric: set[int] = field(default_factory=set)
    """The columns to align on the right."""


class Refused(NamedTuple):
    """An audit of several that could not be run."""

    name: str
    message: str
    file: str | None = None
    line: int | None = None

    @property
    def verdict(self) -> str:
        return "error"


Entry = AuditResult | Refused


def worst_verdict(verdicts: list[str]) -> str:
    return min(verdicts, key=["error", "fail", "inconclusive", "pass"].index)


def status(passed: bool) -> str:
    return PASS if passed else FAIL


def p_value(value: float) -> str:
    if value < 1e-99:
        return "<1e-99"
    return (
        f"{value:.2f}" if value >= 0.095 else f"{value:.3f}" if value >= 0.001 else f"{value:.0e}"
    )


def number(value: float | None, digits: int = 2) -> str:
    if value is None or math.isnan(value):
        return "-"
    return f"{value:z.{digits}f}" if abs(value) < 1e9 else f"{value:.2g}"


def interval(value: Interval, digits: int = 2) -> str:
    return (
        f"{number(value.estimate, digits)} ({number(value.low, digits)} to "
        f"{number(value.high, digits)})"
    )
