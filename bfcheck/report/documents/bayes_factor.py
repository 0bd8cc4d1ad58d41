"""The document of `bfcheck bf`."""

import re
from collections.abc import Iterator, Mapping

from bfcheck.base.text import listed
from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.lint import Measured
from bfcheck.records.wording import bayes_factor_text, describe_dropped
from bfcheck.report.document import Document, Figure, Section, Status, Table
from bfcheck.report.documents.answers import (
    answer_tables,
    lead_of,
    models_table,
    stated_models,
    tests_of,
    title_of,
)
from bfcheck.report.documents.axes import ERRORS, on_bayes_factor_axis, with_errors
from bfcheck.report.documents.diagnostics import evidence_table, safeguards_table
from bfcheck.report.documents.effects import effects_figure, estimates_table, predictive_figure
from bfcheck.report.documents.supplement import as_supplement
from bfcheck.report.documents.trust import UNTRUSTED, with_remarks
from bfcheck.report.methods.analyses import bayes_factor_methods
from bfcheck.report.numbers import number, p_value, with_error
from bfcheck.report.plot import (
    BLUE,
    GREY,
    GUIDE,
    RED,
    Histogram,
    Line,
    Mark,
    Plot,
    ReferenceLine,
    Style,
)

_PLOTTED_THRESHOLD = 3


def bayes_factor_document(result: BayesFactorResult) -> Document:
    facts = [("Data", _sources(result.data_sources))] if result.data_sources else []
    facts += [("Reported", x.detail) for x in result.reported.values() if x.status == "right"]
    plots = [plot for model in result.distribution for plot in _distribution_plots(result, model)]
    caption = (
        "The histograms show the log BFs of data simulated from each model. The ROC curve shows "
        "how well the Bayes factor tells the two models apart."
    )
    document = Document(
        result,
        result.name,
        heading=f"{result.name} ({result.estimator})",
        title=title_of(result),
        answers=[*answer_tables(result), estimates_table(result), *_further_tables(result)],
        sections=[
            Section("Diagnostics", list(_diagnostics(result))),
            Section(tables=[_in_simulations(result)]),
            Section("Simulated Bayes factors", plots=plots, caption=caption),
        ],
        key_plots=plots[::2],  # The histograms, without the ROC curves.
        figure=_figure(result),
        notes=describe_dropped(result.log_bf_dropped),
        facts=facts,
        lead=lead_of(result),
        methods=bayes_factor_methods(result),
        provenance=result.setting.provenance if result.setting else None,
    )
    reasons = [UNTRUSTED, *result.warnings] if result.is_in_doubt else result.warnings
    document = with_remarks(document, result, reasons, result.remedies)
    return as_supplement(document, result)


def _figure(result: BayesFactorResult) -> Figure:
    """One Bayes factor gets a panel only if there is no other."""
    figure = effects_figure(result).then(predictive_figure(result))
    values = {name: result.log_bf[name] for name in stated_models(result)}
    values |= result.terms | {f"incl. {name}": each for name, each in result.inclusion.items()}
    if len(values) == 1 and figure.plots:
        return figure
    caption = (
        f"The Bayes factors of the data, with {ERRORS} Monte Carlo errors on either side. The "
        f"dotted lines are at {_PLOTTED_THRESHOLD} and 1/{_PLOTTED_THRESHOLD}."
    )
    return figure.then(Figure.of([_bayes_factors_plot(values, result.is_in_doubt)], caption))


def _bayes_factors_plot(values: Mapping[str, Measured], is_in_doubt: bool) -> Plot:
    names = [f"{name}\n{bayes_factor_text(each.estimate, 3)}" for name, each in values.items()]
    style = Style(RED, marker="X", label="cannot be trusted") if is_in_doubt else Style()
    ends = with_errors(range(len(names)), list(values.values()), style)._replace(is_joined=False)
    bar = Style(style.colour, opacity=0.3)
    marks: list[Mark] = [Histogram([x - 0.3, x + 0.3], [y], bar) for x, y in enumerate(ends.y)]
    plot = Plot("Bayes factors", "", "Bayes factor", [*marks, ends], (-0.6, len(names) - 0.4))
    return on_bayes_factor_axis(plot._replace(x_ticks=list(enumerate(names))), _PLOTTED_THRESHOLD)


def _sources(sources: Mapping[str, list[str]]) -> str:
    places = {"--data": "`--data`", "--set": "`--set`", "audit": "the audit file"}
    parts = [
        f"{listed([f'`{name}`' for name in names], 12)} from "
        + places.get(source, re.sub(r"^models\.", "the audit file's entry for ", source))
        for source, names in sources.items()
    ]
    return "; ".join(parts) + "."


def _diagnostics(result: BayesFactorResult) -> Iterator[Table]:
    yield evidence_table(result.log_evidence)
    yield safeguards_table(result.log_evidence)
    if tests_of(result).inclusion:
        yield models_table(result, list(result.log_bf), "All models")


def _further_tables(result: BayesFactorResult) -> Iterator[Table]:
    reference, columns = result.models[0], ["model", "log BF", "BF"]
    rows = [
        [name, with_error(value), bayes_factor_text(value.estimate)]
        for name, value in result.log_bf_renormalised.items()
    ]
    caption = (
        "With the missing constants put in, and nothing else changed. If a fault is more than a "
        "constant, mend the program and run this again."
    )
    yield Table(f"Renormalised Bayes factors over {reference}", columns, rows, caption, {1, 2})

    rows = [
        [name, with_error(value), bayes_factor_text(value.estimate)]
        for name, value in result.log_bf_programs.items()
    ]
    title = f"From the Stan programs with every safeguard, over {reference}"
    yield Table(title, columns, rows, numeric={1, 2})

    rows = [
        [name, str(each.rows), *_numbers(each.partial, each.geometric, each.arithmetic)]
        for name, each in result.partial.items()
    ]
    columns = ["model", "training rows", "partial", "geometric", "arithmetic"]
    yield _flagged(result, Table("Partial and intrinsic log BFs", columns, rows, "", {1, 2, 3, 4}))

    rows = []
    for name, fit in result.goodness_of_fit.items():
        usual = f"{fit.low:.3f} to {fit.high:.3f}"
        rows.append([name, number(fit.statistic, 3), usual, p_value(fit.p_value), fit.predictive])
    columns = ["model", "statistic", "if the model holds", "p", "predictions from"]
    caption = "A small p says that the model does not fit."
    yield Table("Goodness of fit", columns, rows, caption, {1, 3})


def _in_simulations(result: BayesFactorResult) -> Table:
    reference, rows = result.models[0], []
    for name, each in result.distribution.items():
        shares = _numbers(each.surprise[name], each.surprise[reference], each.auc)
        rows.append([name, *shares, f"{each.implied_prior:.3f} ({each.declared_prior:.3f})"])
    columns = ["model", "surprise, own", f"surprise, {reference}", "AUC", "implied prior (true)"]
    caption = (
        "A surprise is the share of a model's own simulations that favour it more than "
        "these data do. Both near 1: neither model fits."
    )
    legend = (
        "AUC is the chance that data from the model get a higher Bayes factor than data from "
        f"{reference}. The implied prior is the model's mean computed probability, which should be "
        "its true share of the simulations."
    )
    return Table("The Bayes factor in simulations", columns, rows, caption, {1, 2, 3, 4}, legend)


def _flagged(result: BayesFactorResult, table: Table) -> Table:
    """Marks each row, since a row may be copied without the verdict."""
    if not result.is_in_doubt:
        return table
    rows = [[*row, Status("WARNING")] for row in table.rows]
    return table._replace(columns=[*table.columns, ""], rows=rows)


def _numbers(*values: float) -> list[str]:
    return [number(value, 3) for value in values]


def _distribution_plots(result: BayesFactorResult, model: str) -> Iterator[Plot]:
    """Yields the histograms of a model's log BF in simulations, then its ROC curve."""
    each = result.distribution[model]
    marks: list[Mark] = [
        Histogram(each.edges, shares, Style(colour, opacity=0.5, label=f"under {truth}"))
        for (truth, shares), colour in zip(each.histograms.items(), (GREY, BLUE), strict=True)
    ]
    observed = ReferenceLine(
        result.log_bf[model].estimate, Style(RED, label="observed"), is_vertical=True
    )
    title = f"log BF of {model} over {result.models[0]}"
    yield Plot(title, "log BF", "share of simulations", [*marks, observed])
    marks = [Line([x for x, _ in each.roc], [y for _, y in each.roc]), Line([0, 1], [0, 1], GUIDE)]
    yield Plot(f"ROC of {model}: AUC {each.auc:.3f}", "false positives", "true positives", marks)
