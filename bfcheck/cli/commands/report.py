"""`bfcheck report`: print stored runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from bfcheck.cli import options
from bfcheck.cli.audits import results_of
from bfcheck.cli.exits import Exit
from bfcheck.cli.output import Output


def report(
    target: Annotated[
        Path | None, Argument(metavar="DIR|AUDIT", help="The default is every run under .bfcheck.")
    ] = None,
    formats: options.RunFormats = None,
    outputs: options.Outputs = None,
    figures: options.Figures = None,
    figure_format: options.FigureFormat = options.Image.svg,
    plots: options.Plots = True,
) -> Exit:
    """Print a stored run again, with the same exit code."""
    from bfcheck.store import runs

    output = Output(formats, outputs, [target], "tests", "simulations", plots=plots)
    folders = runs.find_runs(target)
    output.expect_runs(folders)
    results = results_of(folders, lambda folder: runs.load(folder, target))
    return output.publish(results, folders, figures, figure_format)
