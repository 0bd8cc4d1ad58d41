"""A description of a plot, which `figures` draws with Matplotlib and `terminal_plots` as text."""

from collections.abc import Sequence
from typing import NamedTuple

BLUE, RED, GREY = "#1f5fa8", "#c0392b", "#66707a"
_COLOURS = (BLUE, "#d9820b", "#23794b", "#8e5aa8", "#1c2329", "#2a9db5")
_MARKERS = "os^Dv"


class Style(NamedTuple):
    colour: str = BLUE
    width: float = 1.5
    dashes: str = "-"
    """Matplotlib's line style: "-" is solid, "--" dashed and ":" dotted."""
    opacity: float = 1
    label: str | None = None
    """The entry in the legend."""
    marker: str = "o"
    """Matplotlib's symbol for any points."""


def series_style(number: int, label: str | None) -> Style:
    """Returns a style that differs from its neighbours' in black and white too."""
    return Style(
        _COLOURS[number % len(_COLOURS)], label=label, marker=_MARKERS[number % len(_MARKERS)]
    )


GUIDE = Style(GREY, 1, "--")
"""The style of a line that shows where a curve should lie."""


class Line(NamedTuple):
    x: Sequence[float]
    y: Sequence[float]
    style: Style = Style()
    marks_points: bool = False


class Estimates(NamedTuple):
    """Points with vertical intervals."""

    x: Sequence[float]
    y: Sequence[float]
    low: Sequence[float]
    high: Sequence[float]
    style: Style = Style()
    is_joined: bool = True


class Band(NamedTuple):
    x: Sequence[float]
    low: Sequence[float]
    high: Sequence[float]
    dot_every: int = 1
    """A terminal draws the two edges as dots, one for so many points."""


class Histogram(NamedTuple):
    edges: Sequence[float]
    heights: Sequence[float]
    style: Style


class ReferenceLine(NamedTuple):
    """A straight line across the whole plot."""

    at: float
    style: Style
    is_vertical: bool = False


Ticks = Sequence[tuple[float, str]]
Mark = Line | Estimates | Band | Histogram | ReferenceLine


class Plot(NamedTuple):
    title: str
    x_label: str
    y_label: str
    marks: Sequence[Mark]
    """What to draw, from back to front."""
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    height: float = 2.6
    """In inches. Every figure is 3.6 wide."""
    x_ticks: Ticks = ()
    y_ticks: Ticks = ()
    """Positions with their labels, for an axis that is logarithmic or lists names."""
    text_axes: str = ""
    """What a terminal, which draws no ticks of ours, says of the axes."""


def panel_letter(position: int) -> str:
    return f"({chr(ord('a') + position) if position < 26 else position + 1})"


def lettered(plots: Sequence[Plot]) -> Sequence[Plot]:
    """Returns the panels of one figure with their letters, if there are several."""
    if not plots[1:]:
        return plots
    return [x._replace(title=f"{panel_letter(at)} {x.title}") for at, x in enumerate(plots)]
