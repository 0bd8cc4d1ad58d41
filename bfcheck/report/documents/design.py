"""The document of `bfcheck design`."""

from collections.abc import Iterator

from bfcheck.base.text import assigned
from bfcheck.records.design import LEVEL, POWER, Contrast, DesignPoint, DesignResult, series_along
from bfcheck.records.premise import on_trust
from bfcheck.records.result import Interval
from bfcheck.records.wording import chance_text, size_text
from bfcheck.report.document import Document, Figure, Section, Table
from bfcheck.report.documents.axes import positions_of
from bfcheck.report.documents.trust import marked, with_remarks
from bfcheck.report.methods.analyses import design_methods, evidence_rule, true_value_sentences
from bfcheck.report.plot import (
    BLUE,
    GREY,
    GUIDE,
    RED,
    Estimates,
    Mark,
    Plot,
    ReferenceLine,
    Style,
    series_style,
)

_KINDS = {
    "correct": Style(BLUE, label="correct"),
    "undecided": Style(GREY, label="undecided", marker="s"),
    "misleading": Style(RED, label="misleading", marker="^"),
}
_UNTRUSTED = "These chances cannot be trusted."
_MOST_PLOTS = 12


def design_document(result: DesignResult, *, is_part: bool = False) -> Document:
    tables = [_chances(result, each) for each in _comparisons(result)]
    tables = [marked(x) if result.warnings else x for x in (*tables, _needed(result))]
    failures = [[f"{count:,}", reason] for reason, count in result.failures.items()]
    tables += [Table("Failed simulations", ["count", "reason"], failures, "", {0})]
    figure, conclusion = _figure(result), [*result.conclusion, *on_trust(result.premises)]
    label = "Untrusted" if result.warnings else "Result"
    document = Document(
        result,
        f"{result.name}-design",
        heading=f"{result.name}: design analysis ({result.estimator})",
        sections=[Section(tables=tables)],
        key_plots=[x._replace(marks=[y for y in x.marks if _is_key(y)]) for x in figure.plots],
        figure=figure,
        facts=[
            ("Simulated", " ".join([*true_value_sentences(result), *result.simulated])),
            *((label, each) for each in conclusion),
        ],
        gist=" ".join(conclusion),
        methods=design_methods(result, is_part=is_part),
        provenance=result.setting.provenance,
    )
    return with_remarks(document, result, [_UNTRUSTED, *result.warnings])


def _comparisons(result: DesignResult) -> list[Contrast]:
    found = list(result.designs[0].outcomes)
    return found[1:] if result.setting.is_by_pairs else found


def _is_key(mark: Mark) -> bool:
    """A terminal has room for the chance of correct evidence alone."""
    return isinstance(mark, Estimates) and mark.style not in (
        _KINDS["undecided"],
        _KINDS["misleading"],
    )


def _chances(result: DesignResult, comparison: Contrast) -> Table:
    names, rows = list(result.designs[0].values), []
    outcomes = [x for point in result.designs for x in point.by_true_model.values()]
    counts, caption = {}, ""
    if comparison == _comparisons(result)[0]:
        caption = (
            f"{evidence_rule(result)} Each row has {outcomes[0].simulations:,} data sets, and "
            f"{LEVEL:.0%} intervals in brackets."
        )
        if any(each.failed for each in outcomes):
            counts["failed"] = "failed"
        if any(each.flagged for each in outcomes):
            counts["flagged"] = "warned"
            caption += " “Warned” counts those with a fit that has a warning."
    elif comparison.kind == "inclusion":
        caption = "Correct evidence is for the set if the true model is in it, and else against it."
    for model in result.designs[0].outcomes[comparison]:
        for point in result.designs:
            each = point.outcomes[comparison][model]
            rows.append(
                [model, *(f"{value:.10g}" for value in point.values.values())]
                + [chance_text(x) for x in (each.correct, each.misleading, each.undecided)]
                + [str(getattr(each, x)) for x in counts]
            )
    columns = ["true model", *names, "correct", "misleading", "undecided", *counts.values()]
    title = f"{_title(result, comparison)}, at a Bayes factor of {result.threshold:g}"
    return Table(title, columns, rows, caption, range(1, len(columns)))


def _title(result: DesignResult, comparison: Contrast) -> str:
    return {
        "all": "Evidence for the true model",
        "pair": f"{comparison.name} against {result.models[0]} alone",
        "inclusion": f"Inclusion of {comparison.name}",
    }[comparison.kind]


def _needed(result: DesignResult) -> Table:
    """Leaves out the sizes that the conclusion has."""
    axis = result.axis or ""
    sizes = sorted({each.values.get(axis, 0) for each in result.designs})
    concluded = ("all", "pair") if result.setting.is_by_pairs else ("all",)
    rows = [
        [
            _title(result, each.comparison),
            ", ".join(filter(None, [each.true_model, assigned(each.given)])),
            size_text(each, sizes),
        ]
        for each in result.needed
        if each.comparison.kind not in concluded
    ]
    title = f"Size for an {POWER:.0%} chance of correct evidence"
    return Table(title, ["comparison", "true model", axis], rows)


def _figure(result: DesignResult) -> Figure:
    bars = f"at a Bayes factor of {result.threshold:g}, with {LEVEL:.0%} intervals"
    line = f"The dashed line is at {POWER:.0%}."
    series = series_along(result.designs, result.axis)
    if not result.axis:
        plots = [_of_one_design(result, each) for each in _comparisons(result)]
    elif result.models[2:]:
        plots = [x for each in series for x in _by_comparison(result, each, result.axis)]
        caption = f"The chance of correct evidence under each true model, {bars}."
        return Figure.of(plots[:_MOST_PLOTS], f"{caption} {line}")
    else:
        plots = [x for each in series for x in _by_model(each, result.axis)]
    return Figure.of(plots[:_MOST_PLOTS], f"The chances of each kind of evidence {bars}. {line}")


def _estimates(x: list[float], shares: list[Interval], style: Style) -> Estimates:
    y, low, high = zip(
        *((100 * each.estimate, 100 * each.low, 100 * each.high) for each in shares), strict=True
    )
    return Estimates(x, y, low, high, style)


def _plot(title: str, x_label: str, marks: list[Estimates]) -> Plot:
    return Plot(
        title, x_label, "chance, %", [ReferenceLine(100 * POWER, GUIDE), *marks], y_range=(-3, 103)
    )


def _along(
    title: str, points: list[DesignPoint], axis: str, lines: list[tuple[list[Interval], Style]]
) -> Plot:
    x, ticks, scale = positions_of(each.values[axis] for each in points)
    title = ", ".join(filter(None, [title, assigned(points[0].others(axis))]))
    plot = _plot(title, axis, [_estimates(x, *each) for each in lines])
    return plot._replace(x_ticks=ticks, text_axes=f"% correct against {scale}{axis}")


def _by_model(points: list[DesignPoint], axis: str) -> Iterator[Plot]:
    for model in points[0].by_true_model:
        lines = [
            ([getattr(each.by_true_model[model], kind) for each in points], style)
            for kind, style in _KINDS.items()
        ]
        yield _along(f"If {model} is true", points, axis, lines)


def _by_comparison(result: DesignResult, points: list[DesignPoint], axis: str) -> Iterator[Plot]:
    for comparison in _comparisons(result):
        models = points[0].outcomes[comparison]
        lines = [
            ([each.outcomes[comparison][model].correct for each in points], series_style(at, model))
            for at, model in enumerate(result.models)
            if model in models
        ]
        if comparison.kind != "pair" or not points[0].inclusion:
            yield _along(_title(result, comparison), points, axis, lines)


def _of_one_design(result: DesignResult, comparison: Contrast) -> Plot:
    outcomes, marks = result.designs[0].outcomes[comparison], []
    for shift, (kind, style) in zip((-0.15, 0, 0.15), _KINDS.items(), strict=True):
        shares = [getattr(each, kind) for each in outcomes.values()]
        x = [at + shift for at in range(len(shares))]
        marks.append(_estimates(x, shares, style)._replace(is_joined=False))
    plot = _plot(_title(result, comparison), "true model", marks)
    return plot._replace(x_range=(-0.5, len(outcomes) - 0.5), x_ticks=list(enumerate(outcomes)))
