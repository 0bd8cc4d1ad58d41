"""The document of `bfcheck sensitivity`."""

from collections.abc import Iterator

from bfcheck.base.text import listed
from bfcheck.records.lint import Measured
from bfcheck.records.premise import on_trust
from bfcheck.records.sensitivity import SensitivityCurve, SensitivityResult
from bfcheck.records.wording import bayes_factor_text
from bfcheck.report.document import Document, Figure, Section, Status, Table
from bfcheck.report.documents.axes import ERRORS, on_bayes_factor_axis, positions_of, with_errors
from bfcheck.report.documents.trust import with_remarks
from bfcheck.report.methods.analyses import sensitivity_methods
from bfcheck.report.numbers import with_error
from bfcheck.report.plot import RED, Mark, Plot, Style, series_style

_UNTRUSTED = "The marked points cannot be trusted."


def sensitivity_document(result: SensitivityResult, *, is_part: bool = False) -> Document:
    plots = [_plot(result, curve) for curve in result.curves]
    caption = (
        f"The Bayes factor under other priors, with {ERRORS} Monte Carlo errors on either side. "
        f"The dotted lines are at {result.threshold:g} and 1/{result.threshold:g}."
    )
    points = [*(x for each in result.curves for x in each.points), *filter(None, [result.as_given])]
    if is_marked := any(each.warnings for each in points):
        caption += " A red cross marks a point that cannot be trusted."
    conclusion = " ".join([result.conclusion, *on_trust(result.premises)])
    document = Document(
        result,
        f"{result.name}-sensitivity",
        heading=f"{result.name}: prior sensitivity ({result.estimator})",
        sections=[Section(tables=[x for curve in result.curves for x in _tables(result, curve)])],
        key_plots=plots,
        figure=Figure.of(plots, caption),
        facts=[("Result", conclusion)],
        gist=conclusion,
        methods=sensitivity_methods(result, is_part=is_part),
        provenance=result.setting.provenance,
    )
    warnings = [_located(result, each) for each in result.warnings]
    located = result.model_copy(update={"notes": [_located(result, each) for each in result.notes]})
    reasons = [_UNTRUSTED, *warnings] if is_marked else warnings
    return with_remarks(document, located, reasons, result.remedies)


def _located(result: SensitivityResult, remark: str) -> str:
    """Says which points a warning or a note is about, unless that is all of them."""
    having = [[x for x in y.points if remark in x.warnings + x.notes] for y in result.curves]
    places = [
        f"`{curve.name}` {'×' if curve.varies == 'scale' else '='} "
        + listed([f"{each.value:g}" for each in points], 10)
        for curve, points in zip(result.curves, having, strict=True)
        if points
    ]
    is_general = not places or having == [curve.points for curve in result.curves]
    return remark if is_general else f"At {'; '.join(places)}: {remark}"


def _comparisons(result: SensitivityResult, curve: SensitivityCurve) -> dict[str, list[Measured]]:
    """Returns each Bayes factor at the points, but for those that this curve cannot move."""
    reference, first = result.models[0], curve.points[0]
    moved = [x for x in first.log_bf if {x, reference} & set(curve.models)]
    moved = result.setting.term_tests.stated(moved)
    found = {f"{x} over {reference}": [each.log_bf[x] for each in curve.points] for x in moved}
    found |= {x: [each.terms[x] for each in curve.points] for x in first.terms}
    return found | {
        f"inclusion of {x}": [each.inclusion[x] for each in curve.points] for x in first.inclusion
    }


def _tables(result: SensitivityResult, curve: SensitivityCurve) -> Iterator[Table]:
    is_scale = curve.varies == "scale"
    columns = [*(["factor", "prior"] if is_scale else [curve.name]), "log BF", "BF", ""]
    varied = f"prior of {curve.name}" if is_scale else curve.name
    for title, values in _comparisons(result, curve).items():
        rows = []
        for point, value in zip(curve.points, values, strict=True):
            row = [f"{point.value:g}", point.prior] if is_scale else [f"{point.value:g}"]
            mark = "as given" if point.is_as_given else ""
            row += with_error(value), bayes_factor_text(value.estimate)
            rows.append([*row, Status("WARNING") if point.warnings else mark])
        numeric = {0, len(columns) - 3, len(columns) - 2}
        caption = ""
        if (given := result.as_given) and not any(each.is_as_given for each in curve.points):
            (value,) = _comparisons(result, curve.model_copy(update={"points": [given]}))[title]
            caption = f"As given, the BF is {bayes_factor_text(value.estimate)}"
            caption += ", which cannot be trusted." if given.warnings else "."
        where = _where(result, curve)
        yield Table(f"BF of {title}, by {varied}{where}", columns, rows, caption, numeric)


def _where(result: SensitivityResult, curve: SensitivityCurve) -> str:
    """Hypotheses share the first model's prior, so it needs no place."""
    return "" if result.setting.has_hypotheses else f" in {listed(curve.models, 3)}"


def _plot(result: SensitivityResult, curve: SensitivityCurve) -> Plot:
    x, ticks, scale = positions_of(each.value for each in curve.points)
    comparisons, marks = _comparisons(result, curve), list[Mark]()
    # Inclusion Bayes factors sum up the others, which the table has.
    shown = list(comparisons.items())
    if curve.points[0].inclusion and not result.setting.term_tests.inclusion:
        shown = shown[-len(curve.points[0].inclusion) :]
    marked = [at for at, point in enumerate(curve.points) if point.warnings]
    for number, (title, values) in enumerate(shown):
        marks.append(with_errors(x, values, series_style(number, title)))
        if marked:
            crosses = with_errors(
                [x[at] for at in marked], [values[at] for at in marked], Style(RED, marker="X")
            )
            marks.append(crosses._replace(is_joined=False))
    is_scale = curve.varies == "scale"
    label = "factor" if is_scale else curve.name
    plot = Plot(
        curve.name + _where(result, curve),
        "factor on the prior's scale" if is_scale else curve.name,
        "Bayes factor",
        marks,
        x_ticks=ticks,
        text_axes=f"log BF against {scale}{label}",
    )
    return on_bayes_factor_axis(plot, result.threshold)
