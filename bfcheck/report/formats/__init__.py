"""The output formats. To add one, write a module with `render(report) -> str` and list it here."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from bfcheck.report.document import Report

Content = Literal["plots", "tests", "simulations"]
"""What only some results have: plots, tests that pass or fail, or a stored run's simulations."""


class Format(NamedTuple):
    module: str
    """Imported only when it is needed, so that the command starts quickly."""
    extensions: tuple[str, ...] = ()
    needs: Content | None = None
    """What a result must have for this format to suit it."""

    def render(self, report: "Report", **options: object) -> str:
        return import_module(f"bfcheck.report.{self.module}").render(report, **options)


FORMATS = {
    "terminal": Format("formats.terminal"),
    "json": Format("formats.json", (".json",)),
    "markdown": Format("formats.markdown", (".md",)),
    "junit": Format("formats.junit", (".xml",), needs="tests"),
    "html": Format("formats.html", (".html", ".htm")),
    "csv": Format("formats.csv", (".csv",), needs="simulations"),
}


def suitable_formats(*contents: Content) -> list[str]:
    """Returns the names of the formats that suit a result with these contents."""
    return [name for name, each in FORMATS.items() if each.needs in (None, *contents)]
