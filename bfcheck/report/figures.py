"""Draws plots with Matplotlib, for HTML reports and for `--figures`."""

import io
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bfcheck.report.plot import Band, Histogram, Line, Plot, Style
from bfcheck.text import printable

_BAND_COLOUR = "#dde3ea"
_SETTINGS: Any = {
    "text.parse_math": False,
    "svg.hashsalt": "bfcheck",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def figure_title(plot: Plot) -> str:
    """Returns as much of the title as fits above a figure."""
    return printable(plot.title)[:44]


def image(plot: Plot, kind: str) -> bytes:
    """Returns the content of an image file, such as "svg" or "png", that holds one plot."""
    content, height = io.BytesIO(), plot.height
    with matplotlib.rc_context(_SETTINGS):
        figure = Figure(figsize=(3.6, height))
        figure.subplots_adjust(left=0.19, right=0.96, bottom=0.46 / height, top=1 - 0.3 / height)
        draw(plot, figure.add_subplot())
        metadata = {"Date": None} if kind == "svg" else None
        figure.savefig(content, format=kind, dpi=200, metadata=metadata)
    return content.getvalue()


def draw(plot: Plot, axes: Axes) -> None:
    """Draws a plot on axes, which may be one panel of a larger figure."""
    axes.set(title=figure_title(plot), xlabel=plot.x_label, ylabel=plot.y_label)
    for mark in plot.marks:
        if isinstance(mark, Band):
            axes.fill_between(mark.x, mark.low, mark.high, color=_BAND_COLOUR)
        elif isinstance(mark, Histogram):
            axes.stairs(mark.heights, mark.edges, fill=True, **_options(mark.style, linewidth=0))
        elif isinstance(mark, Line):
            axes.plot(mark.x, mark.y, **_options(mark.style, marker="o" * mark.marks_points))
        else:
            (axes.axvline if mark.is_vertical else axes.axhline)(mark.at, **_options(mark.style))
    axes.set(xlim=plot.x_range, ylim=plot.y_range)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(frameon=False)


def _options(style: Style, **more: Any) -> dict[str, Any]:
    line = {"linewidth": style.width, "linestyle": style.dashes}
    label = style.label and printable(style.label)
    return {"color": style.colour, "alpha": style.opacity, "label": label, **line, **more}
