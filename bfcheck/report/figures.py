"""Draws plots with Matplotlib, for HTML reports and for `--figures`."""

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bfcheck.base.text import printable
from bfcheck.report.plot import Band, Estimates, Histogram, Line, Plot, Style, lettered

_BAND_COLOUR = "#dde3ea"
_SETTINGS: Any = {
    "text.parse_math": False,
    "svg.hashsalt": "bfcheck",
    "pdf.fonttype": 42,  # Journals refuse Matplotlib's default, Type 3.
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_WIDTH, _PANEL_HEIGHT = 3.6, 2.7
_LONGEST_TITLE = 44
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def figure_title(plot: Plot) -> str:
    """Returns as much of the title as fits above a figure."""
    title = printable(plot.title)
    return title if len(title) <= _LONGEST_TITLE else f"{title[: _LONGEST_TITLE - 1]}…"


def image(plot: Plot, kind: str) -> bytes:
    """Returns the content of an image file, "svg", "png" or "pdf", that holds one plot."""
    height = plot.height
    with matplotlib.rc_context(_SETTINGS):
        figure = Figure(figsize=(_WIDTH, height))
        figure.subplots_adjust(left=0.19, right=0.96, bottom=0.46 / height, top=1 - 0.3 / height)
        if plot.x_ticks:  # Names need more room than numbers. This layout is slower.
            figure.set_layout_engine("constrained")
        draw(plot, figure.add_subplot())
        return _content(figure, kind)


def combined_image(plots: Sequence[Plot], kind: str) -> bytes:
    """Returns an image of lettered panels, as wide as a printed page if there are several."""
    columns = min(len(plots), 2 if len(plots) <= 6 else 3)
    rows = math.ceil(len(plots) / columns)
    with matplotlib.rc_context(_SETTINGS):
        figure = Figure(figsize=(_WIDTH * columns, _PANEL_HEIGHT * rows), layout="constrained")
        for at, plot in enumerate(lettered(plots)):
            draw(plot, figure.add_subplot(rows, columns, at + 1))
        return _content(figure, kind)


def _content(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # A letter the font lacks.
        figure.savefig(content, format=kind, dpi=200, metadata=_UNDATED.get(kind))
    return content.getvalue()


def draw(plot: Plot, axes: Axes) -> None:
    """Draws a plot on axes, which may be one panel of a larger figure."""
    labels = {"xlabel": printable(plot.x_label), "ylabel": printable(plot.y_label)}
    axes.set(title=figure_title(plot), **labels)
    for mark in plot.marks:
        if isinstance(mark, Band):
            axes.fill_between(mark.x, mark.low, mark.high, color=_BAND_COLOUR)
        elif isinstance(mark, Histogram):
            axes.stairs(mark.heights, mark.edges, fill=True, **_options(mark.style, linewidth=0))
        elif isinstance(mark, Estimates):
            spans = np.abs(np.subtract([mark.low, mark.high], mark.y))
            style = mark.style if mark.is_joined else mark.style._replace(dashes="none")
            bars = {"marker": style.marker, "markersize": 4, "elinewidth": 1, "capsize": 2}
            axes.errorbar(mark.x, mark.y, spans, **_options(style, **bars))
        elif isinstance(mark, Line):
            axes.plot(
                mark.x, mark.y, **_options(mark.style, marker="o" if mark.marks_points else "")
            )
        else:
            (axes.axvline if mark.is_vertical else axes.axhline)(mark.at, **_options(mark.style))
    for axis, ticks in ((axes.xaxis, plot.x_ticks), (axes.yaxis, plot.y_ticks)):
        if ticks:
            axis.set_ticks([at for at, _ in ticks], [printable(label) for _, label in ticks])
    if sum(len(label.partition("\n")[0]) + 1 for _, label in plot.x_ticks) > 40:
        for label in axes.get_xticklabels():
            label.set(rotation=30, ha="right", rotation_mode="anchor")
    axes.set(xlim=plot.x_range, ylim=plot.y_range)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize="small")  # Without its frame, a marker in it looks like a result.


def _options(style: Style, **more: Any) -> dict[str, Any]:
    line = {"linewidth": style.width, "linestyle": style.dashes}
    label = style.label and printable(style.label)
    return {"color": style.colour, "alpha": style.opacity, "label": label, **line, **more}
