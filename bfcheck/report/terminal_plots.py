"""Draws plots in Braille characters.

With no colour and little room, only solid, opaque lines are drawn, and the edges of bands as
dots. A plot with no such line is drawn as one picture for each of its histograms.
"""

import math
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise

from bfcheck.report.plot import Band, Estimates, Histogram, Line, Plot, ReferenceLine

WIDTH = 39
"""The columns that one picture takes."""


def pictures(plot: Plot) -> Iterator[str]:
    if series := [x for x in plot.marks if isinstance(x, Estimates) and x.is_joined]:
        yield from _curves(plot, series)
        return
    lines = [mark for mark in plot.marks if isinstance(mark, Line)]
    if solid := [line for line in lines if line.style.dashes == "-" and line.style.opacity == 1]:
        dotted = [
            Line(band.x[:: band.dot_every], edge[:: band.dot_every])
            for band in plot.marks
            if isinstance(band, Band)
            for edge in (band.low, band.high)
        ]
        limits: dict[str, float] = {}
        for axis, ends in (("x", plot.x_range), ("y", plot.y_range)):
            if ends:  # uniplot leaves out a point that lies exactly on the upper limit.
                limits |= {f"{axis}_min": ends[0], f"{axis}_max": ends[1] + 0.001}
        yield _draw(plot.title, solid, dotted, **limits)
        return
    rules = [mark for mark in plot.marks if isinstance(mark, ReferenceLine) and mark.is_vertical]
    for edges, heights, style in (mark for mark in plot.marks if isinstance(mark, Histogram)):
        title = f"{plot.x_label} {style.label}"
        lines = [Line([(left + right) / 2 for left, right in pairwise(edges)], heights)]
        for rule in rules:
            title += f"; | is {rule.style.label}"
            lines.append(Line([min(max(rule.at, edges[0]), edges[-1])] * 2, [0, max(heights)]))
        yield _draw(title, lines, [], y_min=0)


def _curves(plot: Plot, series: Sequence[Estimates]) -> Iterator[str]:
    """Yields a picture for each series, since nothing would tell several in one picture apart."""
    limits = {"y_min": plot.y_range[0], "y_max": plot.y_range[1] + 0.001} if plot.y_range else {}
    for each in series:
        points = [(x, y) for x, y in zip(each.x, each.y, strict=True) if math.isfinite(y)]
        if points[1:]:
            title = f"{each.style.label}: {plot.title}" if series[1:] else plot.title
            line = Line([x for x, _ in points], [y for _, y in points])
            yield f"{_draw(title, [line], [], **limits)}\n{_shortened(plot.text_axes)}"


def _shortened(text: str) -> str:
    return textwrap.shorten(text, WIDTH - 1, placeholder="…")


def _draw(title: str, lines: Sequence[Line], dotted: Sequence[Line], **limits: float) -> str:
    from uniplot import plot_to_string

    picture = plot_to_string(
        xs=[list(each.x) for each in (*lines, *dotted)],
        ys=[list(each.y) for each in (*lines, *dotted)],
        lines=[True] * len(lines) + [False] * len(dotted),
        color=False,
        character_set="braille",
        x_gridlines=[],
        y_gridlines=[],
        width=28,
        height=7,
        **limits,
    )
    return f"{_shortened(title)}\n{picture}"
