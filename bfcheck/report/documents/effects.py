"""The estimates of the tested effects, their plots, and each model's predictive check."""

import math
from itertools import pairwise

from bfcheck.records.bayes_factor import BayesFactorResult, PredictiveCheck, TestedEffect
from bfcheck.report.document import Figure, Table
from bfcheck.report.plot import (
    GREY,
    RED,
    Estimates,
    Histogram,
    Line,
    Mark,
    Plot,
    ReferenceLine,
    Style,
)

_MOST_PANELS = 12


def estimates_table(result: BayesFactorResult) -> Table:
    rows = []
    for effect in result.effects:
        each = result.estimates[effect.model][effect.name]
        # Further digits would be Monte Carlo noise.
        digits = max(0, 1 - math.floor(math.log10((each.high - each.low) / 2 or 1)))
        values = each.mean, each.median, each.low, each.high
        mean, median, low, high = (f"{x:z.{digits}f}" for x in values)
        rows.append([effect.name, effect.model, mean, median, f"{low} to {high}"])
    columns = ["effect", "in", "mean", "median", "95% interval"]
    legend = "These summarise the posterior. The interval leaves 2.5% out on either side."
    return Table("Estimates of the tested effects", columns, rows, "", {2, 3, 4}, legend)


def effects_figure(result: BayesFactorResult) -> Figure:
    plots = [_effect_plot(each) for each in result.effects if each.posterior][:_MOST_PANELS]
    caption = "The prior and the posterior of each tested effect."
    if any(each.limits for each in result.effects):
        caption += " A dotted line marks a value that it is compared with."
    return Figure.of(plots, caption)


def _effect_plot(effect: TestedEffect) -> Plot:
    marks: list[Mark] = [ReferenceLine(x, Style(RED, 1, ":"), True) for x in effect.limits]
    if effect.prior:
        marks.append(Line(effect.grid, effect.prior, Style(GREY, dashes="--", label="prior")))
    marks.append(Line(effect.grid, effect.posterior, Style(label="posterior")))
    top = 1.1 * max([*effect.posterior, *effect.prior])
    return Plot(f"{effect.name} in {effect.model}", effect.name, "density", marks, None, (0, top))


def predictive_figure(result: BayesFactorResult) -> Figure:
    checks = result.predictive
    likeliest = sorted(checks, key=lambda name: -result.probability[name])[:_MOST_PANELS]
    caption = (
        "Predictive checks: the observed outcome in grey, against the median and the central 90% "
        "of the counts in data sets that each fitted model predicts."
    )
    if len(likeliest) < len(checks):
        caption += f" These are the {_MOST_PANELS} most probable models."
    return Figure.of([_predictive_plot(x, checks[x]) for x in checks if x in likeliest], caption)


def _predictive_plot(model: str, check: PredictiveCheck) -> Plot:
    centres = [(low + high) / 2 for low, high in pairwise(check.edges)]
    marks: list[Mark] = [
        Histogram(check.edges, check.observed, Style(GREY, opacity=0.35)),
        Estimates(centres, check.median, check.low, check.high, is_joined=False),
    ]
    ticks = [(at, f"{at:g}") for at in centres] if len(centres) <= 8 else []
    return Plot(f"Predictions of {model}", check.outcome, "count", marks, x_ticks=ticks)
