"""The figures, for the HTML report and for export."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.result import AuditResult, Curve, RankPanel
from bfcheck.report.audit_tables import variable_name
from bfcheck.text import printable

_INK, _ALARM, _BAND, _GUIDE = "#1f5fa8", "#c0392b", "#dde3ea", "#66707a"
_STYLE: Any = {
    "text.parse_math": False,
    "svg.hashsalt": "bfcheck",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class Picture(NamedTuple):
    section: str
    title: str
    content: bytes


def _axes(title: str, x: str, y: str, height: float = 2.6) -> Any:
    figure = Figure(figsize=(3.6, height))
    figure.subplots_adjust(left=0.19, right=0.96, bottom=0.46 / height, top=1 - 0.3 / height)
    return figure.add_subplot(title=printable(title)[:44], xlabel=x, ylabel=y)


def _picture(section: str, axes: Any, kind: str) -> Picture:
    content = io.BytesIO()
    axes.figure.savefig(
        content, format=kind, dpi=200, metadata={"Date": None} if kind == "svg" else None
    )
    return Picture(section, axes.get_title(), content.getvalue())


def audit_figures(result: AuditResult, kind: str) -> list[Picture]:
    with matplotlib.rc_context(_STYLE):
        return [_picture(section, axes, kind) for section, axes in _audit_axes(result)]


def _audit_axes(result: AuditResult) -> Iterator[tuple[str, Any]]:
    for curve in result.plots.reliability:
        yield "reliability", _reliability(curve)
    for curve in result.plots.dap:
        yield "running", _running(curve, f"DAP of {curve.title}", "mean probability")
    for curve in result.plots.bias:
        axes = _running(
            curve, f"Bias of {curve.title} over {result.models[0]}", "computed − correct log BF"
        )
        for edge in (-1, 1):
            axes.axhline(edge * (result.tolerance or 0), color=_ALARM, linestyle=":", linewidth=1)
        reach = max(1.5 * (result.tolerance or 0), 1.6 * abs(np.nan_to_num(curve.y[-1])) + 0.3)
        axes.set_ylim(-reach, reach)
        yield "running", axes
    for panel in result.plots.ranks:
        yield "own-ranks" if panel.model else "ranks", _ranks(panel)


def _reliability(curve: Curve) -> Any:
    axes = _axes(
        f"Reliability of P({curve.title})", "computed probability", "share that is true", height=2.6
    )
    counts = np.array(curve.histogram)
    axes.fill_between(curve.x, curve.low, curve.high, color=_BAND)
    axes.stairs(
        0.2 * counts / counts.max(),
        np.linspace(0, 1, counts.size + 1),
        fill=True,
        color=_GUIDE,
        alpha=0.45,
    )
    axes.plot([0, 1], [0, 1], color=_GUIDE, linestyle="--", linewidth=1)
    axes.plot(curve.x, curve.y, color=_INK, marker="o" if len(curve.x) < 3 else "")
    axes.set(xlim=(0, 1), ylim=(0, 1.01))
    return axes


def _running(curve: Curve, title: str, label: str) -> Any:
    axes = _axes(title, "simulations", label)
    axes.fill_between(
        curve.x, np.clip(curve.low, -1e3, 1e3), np.clip(curve.high, -1e3, 1e3), color=_BAND
    )
    axes.axhline(curve.target, color=_GUIDE, linestyle="--", linewidth=1)
    axes.plot(curve.x, curve.y, color=_INK)
    return axes


def _ranks(panel: RankPanel) -> Any:
    title = variable_name(panel.variable) + f" ({panel.elements})" * (panel.elements > 1)
    title += (f", {panel.model} alone" if panel.model else "") + ": FAIL" * (not panel.passed)
    axes = _axes(title, "rank, scaled", "ECDF − uniform", height=2.1)
    x = np.linspace(0, 1, len(panel.low) + 2)
    axes.fill_between(x, np.pad(panel.low, 1), np.pad(panel.high, 1), color=_BAND)
    axes.axhline(0, color=_GUIDE, linewidth=0.5)
    for at, curve in reversed(list(enumerate(panel.curves))):
        colour = _INK if panel.passed or at else _ALARM
        axes.plot(
            x, np.pad(curve, 1), color=colour, linewidth=0.6 if at else 1.3, alpha=0.4 if at else 1
        )
    axes.set_xlim(0, 1)
    return axes


def bayes_factor_figures(result: BayesFactorResult, kind: str) -> list[Picture]:
    pictures, reference = [], result.models[0]
    with matplotlib.rc_context(_STYLE):
        for name, each in result.distribution.items():
            axes = _axes(f"log BF of {name} over {reference}", "log BF", "share of simulations")
            for (model, shares), colour in zip(
                each.histograms.items(), (_GUIDE, _INK), strict=True
            ):
                axes.stairs(
                    shares,
                    each.edges,
                    fill=True,
                    alpha=0.5,
                    color=colour,
                    label=f"under {printable(model)}",
                )
            axes.axvline(result.log_bf[name].estimate, color=_ALARM, label="observed")
            axes.legend(frameon=False)
            roc = _axes(f"ROC of {name}: AUC {each.auc:.3f}", "false positives", "true positives")
            roc.plot(*zip(*each.roc, strict=True), color=_INK)
            roc.plot([0, 1], [0, 1], color=_GUIDE, linestyle="--", linewidth=1)
            pictures += [_picture("distribution", axes, kind), _picture("roc", roc, kind)]
    return pictures
