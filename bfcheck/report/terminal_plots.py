"""Small plots in Braille characters. The curve is a line and its band is dotted."""

import textwrap
from collections.abc import Sequence
from typing import Any

from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.result import Curve, Plots, RankPanel
from bfcheck.report.audit_tables import variable_name

WIDTH = 39
_CANVAS = {"width": 28, "height": 7}
_MOST_RANK_PLOTS = 3


def audit_pictures(plots: Plots) -> list[str]:
    ranked = sorted(plots.ranks, key=lambda panel: (panel.passed, panel.p_value))
    worst = [panel for panel in ranked[:_MOST_RANK_PLOTS] if not panel.passed] or ranked[:1]
    return [*map(_reliability, plots.reliability), *map(_ranks, worst)]


def _draw(
    title: str,
    lines: Sequence[tuple[Any, Any]],
    dotted: Sequence[tuple[Any, Any]] = (),
    **options: Any,
) -> str:
    from uniplot import plot_to_string

    series = [*lines, *dotted]
    picture = plot_to_string(
        xs=[list(x) for x, _ in series],
        ys=[list(y) for _, y in series],
        lines=[True] * len(lines) + [False] * len(dotted),
        color=False,
        character_set="braille",
        x_gridlines=[],
        **{"y_gridlines": [], **_CANVAS, **options},
    )
    return f"{textwrap.shorten(title, WIDTH - 1, placeholder='…')}\n{picture}"


def _reliability(curve: Curve) -> str:
    band = [(curve.x[::3], edge[::3]) for edge in (curve.low, curve.high)]
    return _draw(
        f"Reliability of P({curve.title})",
        [(curve.x, curve.y)],
        band,
        x_min=0,
        x_max=1.001,
        y_min=0,
        y_max=1.001,
    )


def _ranks(panel: RankPanel) -> str:
    x = [(at + 1) / 100 for at in range(len(panel.low))]
    title = f"Rank ECDF: {variable_name(panel.variable)}" + (
        f" ({panel.model})" if panel.model else ""
    )
    return _draw(
        title,
        [(x, panel.curves[0])],
        [(x[::4], edge[::4]) for edge in (panel.low, panel.high)],
        x_min=0,
        x_max=1.001,
    )


def bayes_factor_pictures(result: BayesFactorResult) -> list[str]:
    pictures = []
    for name, each in result.distribution.items():
        centres = [
            (left + right) / 2 for left, right in zip(each.edges, each.edges[1:], strict=False)
        ]
        observed = min(max(result.log_bf[name].estimate, each.edges[0]), each.edges[-1])
        for model, shares in each.histograms.items():
            marker = ([observed] * 2, [0, max(shares)])
            pictures.append(
                _draw(f"log BF under {model}; | is observed", [(centres, shares), marker], y_min=0)
            )
    return pictures
