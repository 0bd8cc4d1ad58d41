"""A description of a plot, which `figures` draws with Matplotlib and `terminal_plots` as text."""

from collections.abc import Sequence
from typing import NamedTuple

BLUE, RED, GREY = "#1f5fa8", "#c0392b", "#66707a"


class Style(NamedTuple):
    colour: str = BLUE
    width: float = 1.5
    dashes: str = "-"
    """Matplotlib's line style: "-" is solid, "--" dashed and ":" dotted."""
    opacity: float = 1
    label: str | None = None
    """The entry in the legend."""


GUIDE = Style(GREY, 1, "--")
"""The style of a line that shows where a curve should lie."""


class Line(NamedTuple):
    x: Sequence[float]
    y: Sequence[float]
    style: Style = Style()
    marks_points: bool = False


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


class Rule(NamedTuple):
    """A straight line across the whole plot."""

    at: float
    style: Style
    is_vertical: bool = False


Mark = Line | Band | Histogram | Rule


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
