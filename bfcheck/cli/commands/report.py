"""`bfcheck report`: print stored runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from bfcheck.cli import options
from bfcheck.cli.audits import results_of
from bfcheck.cli.exits import Exit
from bfcheck.cli.output import Output


def report(
    targets: Annotated[
        list[Path] | None,
        Argument(metavar="DIR|AUDIT|MODEL...", help="The default is every run under .bfcheck."),
    ] = None,
    formats: options.RunFormats = None,
    outputs: options.Outputs = None,
    figures: options.Figures = None,
    figure_format: options.FigureFormat = options.Image.svg,
    plots: options.Plots = True,
) -> Exit:
    """Print a stored run again, with the same exit code."""
    from bfcheck.store import runs

    target, others = (targets[0], targets[1:]) if targets else (None, [])
    output = Output(formats, outputs, targets or (), "tests", "simulations", plots=plots)
    folders = runs.find_runs_of_programs(targets) if targets and others else runs.find_runs(target)
    output.expect_runs(folders)
    results = results_of(folders, lambda folder: runs.load(folder, target))
    return output.publish(results, folders, figures, figure_format)
