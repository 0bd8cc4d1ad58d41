"""`bfcheck report`: print stored runs and analyses."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument

from bfcheck.base.paths import RUNS
from bfcheck.base.text import printable
from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.running import results_of
from bfcheck.report.formats import suitable_formats


def report(
    *,
    targets: Annotated[
        list[Path] | None,
        Argument(
            metavar="DIR|AUDIT|MODEL...|FILE...",
            help="A FILE is a stored analysis. The default is every run under .bfcheck.",
        ),
    ] = None,
    output: options.RunOutput,
) -> Exit:
    """Print a stored run or analysis again, with its exit code."""
    from bfcheck.store import runs
    from bfcheck.store.analysis_file import analyses_in, is_analysis

    targets = targets or []
    output.protect(*targets)
    found = runs.find_stored(targets)
    if is_analysis(found[0]):
        output.require_formats(suitable_formats(), "for an analysis, this command cannot write")
        return output.publish(results_of(found, runs.load_analysis), found)
    output.expect_runs(found)
    beside = [path for run in found for path in analyses_in(run)]
    for path in beside if targets else runs.analyses_under(RUNS):
        print(printable(f"Also stored: `bfcheck report {path}`"), file=sys.stderr)
    target = targets[0] if targets else None
    return output.publish(results_of(found, lambda run: runs.load(run, target)), found)
