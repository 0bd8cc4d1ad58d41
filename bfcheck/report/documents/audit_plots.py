"""The plots of an audit, from the curves that are stored with its result."""

import numpy as np

from bfcheck.records.result import AuditResult, Curve, Plots, RankPanel
from bfcheck.report.document import Figure, Section
from bfcheck.report.plot import (
    BLUE,
    GREY,
    GUIDE,
    RED,
    Band,
    Histogram,
    Line,
    Mark,
    Plot,
    ReferenceLine,
    Style,
)
from bfcheck.verdict.checks.ranks import VARIABLE_TITLES

_MOST_KEY_RANK_PLOTS = 3


def evidence_section(result: AuditResult) -> Section:
    caption = (
        "Each log evidence is held against its program as written, so a constant that the program "
        "lacks does not show here. As simulations accumulate, the intervals should close in on the "
        "dashed line. The dotted lines are the tolerance."
    )
    return Section("Evidence", plots=_evidence_plots(result), caption=caption)


def _evidence_plots(result: AuditResult) -> list[Plot]:
    curves, tolerance = result.plots, result.tolerance or 0
    return [
        _error(each, f"Evidence error of {each.title}", "computed − correct, log", tolerance)
        for each in curves.evidence
    ] + [
        _error(each, f"Gap to bridge: {each.title}", "log BF − bridge sampling's", tolerance)
        for each in curves.gaps
    ]


def calibration_section(result: AuditResult) -> Section:
    curves = result.plots
    plots = [_reliability(curve) for curve in curves.reliability]
    plots += [_running(curve, f"DAP of {curve.title}", "mean probability") for curve in curves.dap]
    for curve in curves.bias:
        title = f"Bias of {curve.title} over {result.models[0]}"
        plots.append(_error(curve, title, "computed − correct log BF", result.tolerance or 0))
    caption = (
        "A correct reliability curve stays in its pointwise 95% band; the bars are a histogram of "
        "the probabilities. As simulations accumulate, the intervals of DAP and bias should close "
        "in on the dashed line. The dotted lines are the tolerance."
    )
    return Section("Calibration and bias", plots=plots, caption=caption)


def rank_sections(curves: Plots) -> list[Section]:
    averaged = [_ranks(panel) for panel in curves.ranks if not panel.model]
    alone = [_ranks(panel) for panel in curves.ranks if panel.model]
    on_bands = (
        "Each band holds all the curves of its panel in 95% of correct audits, so one panel in "
        "twenty strays by chance. The verdict allows for that; a panel that fails says so."
    )
    on_posteriors = "These test a model's posterior, whatever its evidence."
    return [
        Section("Model-averaged ranks", plots=averaged, caption=on_bands),
        Section("Ranks under each model alone", plots=alone, caption=on_posteriors),
    ]


def key_plots(result: AuditResult) -> list[Plot]:
    """Returns evidence errors, reliability, and the ranks that failed or else the least uniform."""
    curves = result.plots
    panels = sorted(curves.ranks, key=lambda panel: (panel.passed, panel.p_value))
    worst = [panel for panel in panels[:_MOST_KEY_RANK_PLOTS] if not panel.passed] or panels[:1]
    reliability = [_reliability(curve)._replace(y_range=(0, 1)) for curve in curves.reliability]
    return _evidence_plots(result) + reliability + [_ranks(panel, is_key=True) for panel in worst]


def summary_figure(result: AuditResult) -> Figure:
    """Returns the reliability of the sets under `inclusion`, or else of the models."""
    curves = result.plots.reliability
    if result.inclusion:
        # The sets come last, but for the curve of the most probable of three or more models.
        end = len(curves) - 1 if len(result.models) > 2 else len(curves)
        curves = curves[:end][-len(result.inclusion) :]
    caption = (
        "The audit: how often a model was true in simulations, against its computed probability. "
        "A correct curve stays mostly in the grey 95% band."
    )
    return Figure.of([_reliability(each) for each in curves[:3]], caption)


def _reliability(curve: Curve) -> Plot:
    heights = [0.2 * count / max(curve.histogram) for count in curve.histogram]
    marks: list[Mark] = [
        Band(curve.x, curve.low, curve.high, dot_every=3),
        Histogram(np.linspace(0, 1, len(heights) + 1).tolist(), heights, Style(GREY, opacity=0.45)),
        Line([0, 1], [0, 1], GUIDE),
        Line(curve.x, curve.y, marks_points=len(curve.x) < 3),
    ]
    title = f"Reliability of P({curve.title})"
    return Plot(title, "computed probability", "share that is true", marks, (0, 1), (0, 1.01))


def _running(curve: Curve, title: str, y_label: str, *rules: ReferenceLine) -> Plot:
    """Returns the plot of an estimate and its interval as simulations accumulate."""
    band = Band(curve.x, *np.clip([curve.low, curve.high], -1e3, 1e3))
    marks: list[Mark] = [band, ReferenceLine(curve.target, GUIDE), Line(curve.x, curve.y), *rules]
    return Plot(title, "simulations", y_label, marks)


def _error(curve: Curve, title: str, y_label: str, tolerance: float) -> Plot:
    limits = [ReferenceLine(at, Style(RED, 1, ":")) for at in (-tolerance, tolerance)]
    top = max(
        1.5 * tolerance, 1.6 * abs(float(np.nan_to_num(curve.y[-1], posinf=0, neginf=0))) + 0.3
    )
    plot = _running(curve, title, y_label, *limits)
    return plot._replace(y_range=(-top, top))


def _ranks(panel: RankPanel, is_key: bool = False) -> Plot:
    """Returns the difference between the ranks' ECDF and the uniform CDF, with its band."""
    title = VARIABLE_TITLES.get(panel.variable, panel.variable)
    x = [at / (len(panel.low) + 1) for at in range(1, len(panel.low) + 1)]
    series = [panel.low, panel.high, *panel.curves]
    if is_key:  # A terminal has no room for the labels of the axes.
        title = f"Rank ECDF: {title} ({panel.model})" if panel.model else f"Rank ECDF: {title}"
    else:
        if panel.elements > 1:
            title += f" ({panel.elements})"
        if panel.model:
            title += f", {panel.model} alone"
        if not panel.passed:
            title += ": FAIL"
        x = np.linspace(0, 1, len(x) + 2).tolist()
        series = [[0, *values, 0] for values in series]  # The difference is 0 at both ends.
    low, high, worst, *others = series
    marks: list[Mark] = [Band(x, low, high, dot_every=4), ReferenceLine(0, Style(GREY, 0.5))]
    marks += [Line(x, curve, Style(BLUE, 0.6, opacity=0.4)) for curve in reversed(others)]
    marks.append(Line(x, worst, Style(BLUE if panel.passed else RED, 1.3)))
    return Plot(title, "rank, scaled", "ECDF − uniform", marks, (0, 1), height=2.1)
