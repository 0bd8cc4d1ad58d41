"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


class Format(StrEnum):
    terminal = "terminal"
    json = "json"


class AuditFormat(StrEnum):
    terminal = "terminal"
    json = "json"
    markdown = "markdown"
    junit = "junit"
    html = "html"
    csv = "csv"


class Engine(StrEnum):
    embedded = "embedded"
    cmdstan = "cmdstan"


class Image(StrEnum):
    svg = "svg"
    png = "png"


def _format_option(formats: type[StrEnum]) -> Any:
    advice = "Repeat it with --output to write several. The default goes by the output's extension."
    return Option("--format", "-f", metavar="|".join(formats), help=advice)


AuditFile = Annotated[Path, Argument(metavar="AUDIT", help="An audit file.")]
AuditFiles = Annotated[
    list[Path], Argument(metavar="AUDIT", help="Audit files, or folders of them.")
]
Formats = Annotated[list[Format] | None, _format_option(Format)]
AuditFormats = Annotated[list[AuditFormat] | None, _format_option(AuditFormat)]
Outputs = Annotated[
    list[Path] | None, Option("--output", "-o", metavar="FILE", help="Write the result here.")
]
Figures = Annotated[Path | None, Option(metavar="DIR", help="Export the figures into this folder.")]
FigureFormat = Annotated[Image, Option(help="The kind of file for --figures.")]
Plots = Annotated[bool, Option(help="Draw plots in the terminal report.")]
Seed = Annotated[int | None, Option(min=0, metavar="N", help="Replaces the audit's seed.")]
Simulations = Annotated[
    str | None, Option(metavar="N|auto", help="Replaces the audit's number of simulations.")
]
Workers = Annotated[
    int | None,
    Option(min=1, max=1024, metavar="N", help="Processes to use. The default is every core."),
]
EngineChoice = Annotated[Engine | None, Option("--engine", help="Replaces the audit's engine.")]
