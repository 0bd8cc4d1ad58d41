"""CSV: a row for each simulation of one stored run."""

from collections.abc import Sized

from bfcheck.base.errors import InputError
from bfcheck.report.document import Report
from bfcheck.report.simulation_table import render_csv
from bfcheck.store.runs import open_run, stored_simulations


def require_one_run(runs: Sized) -> None:
    if len(runs) != 1:
        fix = "Use `bfcheck report DIR --format csv` for each."
        raise InputError("the CSV table is of one stored run", fix=fix)


def render(report: Report) -> str:
    require_one_run(report.stored)
    manifest = open_run(report.stored[0])
    return render_csv(manifest.design, stored_simulations(report.stored[0], manifest))
