from pathlib import Path
from typing import Annotated

from typer import Argument

from bfcheck.cli import options
from bfcheck.cli.exits import Exit


def report(
    target: Annotated[
        Path | None,
        Argument(metavar="DIR|AUDIT", help="The default is every run under .bfcheck."),
    ] = None,
    formats: options.AuditFormats = None,
    outputs: options.Outputs = None,
    figures: options.Figures = None,
    figure_format: options.FigureFormat = options.Image.svg,
    plots: options.Plots = True,
) -> Exit:
    """Print a stored run again, with the same exit code."""
    from bfcheck.cli.audits import each_of, publish
    from bfcheck.cli.output import Output
    from bfcheck.runner import stored

    output = Output(formats, outputs, [target], plots=plots)
    folders = stored.find_runs(target)
    entries = list(each_of(folders, lambda folder: stored.load(folder, target)))
    return publish(entries, output, folders, figures, figure_format)
