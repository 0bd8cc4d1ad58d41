"""Logarithmic axes, on which a plot's values are logs and its ticks show the numbers."""

import math
from collections.abc import Iterable, Sequence

from bfcheck.records.lint import Measured
from bfcheck.records.wording import bayes_factor_text
from bfcheck.report.plot import GREY, Estimates, Mark, Plot, ReferenceLine, Style, Ticks

ERRORS = 2
"""How many Monte Carlo errors a bar reaches on either side."""
_MOST_TICKS = 8


def with_errors(x: Sequence[float], values: Sequence[Measured], style: Style) -> Estimates:
    y = [each.estimate if math.isfinite(each.estimate) else math.nan for each in values]
    low, high = (
        [at + sign * ERRORS * (each.mcse or 0) for at, each in zip(y, values, strict=True)]
        for sign in (-1, 1)
    )
    return Estimates(x, y, low, high, style)


def on_bayes_factor_axis(plot: Plot, threshold: float) -> Plot:
    """Adds ticks, and lines at 1 and at the threshold on either side."""
    series = [each for each in plot.marks if isinstance(each, Estimates)]
    ends = [x for each in series for x in (*each.low, *each.high) if math.isfinite(x)]
    limit = math.log(threshold)
    low, high = min([*ends, -limit]), max([*ends, limit])
    low, high = low - 0.08 * (high - low), high + 0.08 * (high - low)
    guides: list[Mark] = [
        ReferenceLine(at, Style(GREY, 0.8, ":" if at else "-")) for at in (-limit, 0, limit)
    ]
    return plot._replace(
        marks=[*guides, *plot.marks], y_range=(low, high), y_ticks=_ticks(low, high)
    )


def _ticks(low: float, high: float) -> Ticks:
    decade = math.log(10)
    if high - low < 3.2 * decade:
        wholes = (1, 3, 10, 30, 100, 300, 1000)
        ticks = [(math.log(x), str(x)) for x in wholes] + [
            (-math.log(x), f"1/{x}") for x in wholes[1:]
        ]
    else:
        step = math.ceil((high - low) / decade / (_MOST_TICKS - 1))
        powers = range(math.ceil(low / decade / step), math.floor(high / decade / step) + 1)
        ticks = [(x * step * decade, bayes_factor_text(x * step * decade)) for x in powers]
    return sorted(each for each in ticks if low <= each[0] <= high)


def positions_of(values: Iterable[float]) -> tuple[list[float], Ticks, str]:
    """Returns where the values go, their ticks, and the words for a logarithmic scale."""
    given = list(values)
    is_log = min(given) > 0 and max(given) >= 4 * min(given)
    positions = [math.log2(each) if is_log else each for each in given]
    ticks = [(at, f"{value:.6g}") for at, value in zip(positions, given, strict=True)]
    return positions, ticks[:: math.ceil(len(ticks) / _MOST_TICKS)], "log₂ " if is_log else ""
