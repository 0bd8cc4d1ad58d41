"""The output formats. To add one, write a module with `render(report) -> str` and list it here."""

from importlib import import_module
from typing import Literal, NamedTuple

from bfcheck.report.document import Report

Content = Literal["plots", "tests", "simulations"]
"""What only some results have: plots, tests that pass or fail, or a stored run's simulations."""


class Format(NamedTuple):
    extensions: tuple[str, ...] = ()
    needs: Content | None = None
    """What a result must have for this format to suit it."""


FORMATS = {
    "terminal": Format(),
    "json": Format((".json",)),
    "markdown": Format((".md",)),
    "junit": Format((".xml",), needs="tests"),
    "html": Format((".html", ".htm")),
    "csv": Format((".csv",), needs="simulations"),
}
"""Each is the module of that name."""


def render(name: str, report: Report, **options: object) -> str:
    """A format is imported only when it is needed, so that the command starts quickly."""
    return import_module(f"{__name__}.{name}").render(report, **options)


def suitable_formats(*contents: Content) -> list[str]:
    """Returns the names of the formats that suit a result with these contents."""
    return [name for name, each in FORMATS.items() if each.needs in (None, *contents)]
