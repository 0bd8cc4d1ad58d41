"""Writes a report's figures to image files, or says that it has none."""

import re
import sys
from pathlib import Path

from bfcheck.base.disk import writing
from bfcheck.base.errors import InputError
from bfcheck.base.text import printable
from bfcheck.report.document import Report
from bfcheck.store.folders import folder_name

IMAGE_KINDS = ("pdf", "svg", "png")
_NO_PLOTS = "has no figure, since there are too few results to plot"


def save_combined(report: Report, file: Path) -> Path:
    from bfcheck.report.figures import combined_image

    if report.overview:
        fix = "Use `--figures DIR`, which writes those of each."
        raise InputError("a figure is of one result, and there are several", str(file), fix=fix)
    if not (panels := report.documents[0].panels):
        raise InputError(
            "this result has no figure to write", str(file), fix="Leave this output out."
        )
    with writing(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(combined_image(panels, file.suffix.lower()[1:]))
    return file


def save_figures(report: Report, folder: Path, kind: str) -> list[Path]:
    """Writes each plot by itself, and each result's combined figure. Returns the latter."""
    from bfcheck.report.figures import figure_title, image

    combined = []
    for document in report.completed:
        stem = folder_name(document.name)
        if document.figure.plots:
            combined.append(save_combined(Report([document]), folder / f"{stem}.{kind}"))
        plots = [plot for section in document.sections for plot in section.plots]
        if not (plots or document.figure.plots):
            print(printable(f"{document.name} {_NO_PLOTS}, so none was written."), file=sys.stderr)
        for number, plot in enumerate(plots, 1):
            title = re.sub(r"\W+", "-", figure_title(plot).partition(":")[0]).strip("-").lower()
            with writing(folder):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / f"{stem}-{number:02}-{title}.{kind}").write_bytes(image(plot, kind))
    return combined
