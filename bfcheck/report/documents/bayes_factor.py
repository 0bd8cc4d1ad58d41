"""The document of `bfcheck bf`."""

import re
from collections.abc import Iterator, Mapping

from bfcheck.base.text import listed
from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.evidence import PARETO_K_LIMIT, ROUTES, Evidence
from bfcheck.records.lint import Measured
from bfcheck.records.premise import on_trust
from bfcheck.records.wording import bayes_factor_text, describe_dropped
from bfcheck.report.document import Document, Figure, Section, Status, Table
from bfcheck.report.documents.audit_tables import inclusion_sets
from bfcheck.report.documents.axes import ERRORS, on_bayes_factor_axis, with_errors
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
    estimates = (
        f"The Bayes factors of the data, with {ERRORS} Monte Carlo errors on either side. The "
        f"dotted lines are at {_PLOTTED_THRESHOLD} and 1/{_PLOTTED_THRESHOLD}."
    )
    document = Document(
        result,
        result.name,
        heading=f"{result.name} ({result.estimator})",
        sections=[
            Section(tables=list(_tables(result))),
            Section("Simulated Bayes factors", plots=plots, caption=caption),
        ],
        key_plots=plots[::2],  # The histograms, without the ROC curves.
        figure=Figure.of([_estimates_plot(result)], estimates),
        notes=describe_dropped(result.log_bf_dropped),
        facts=facts,
        lead=_lead(result),
        methods=bayes_factor_methods(result),
        provenance=result.setting.provenance if result.setting else None,
    )
    reasons = [UNTRUSTED, *result.warnings] if result.is_in_doubt else result.warnings
    document = with_remarks(document, result, reasons, result.remedies)
    return as_supplement(document, result)


def _lead(result: BayesFactorResult) -> str:
    named = {f"{name} over {result.models[0]}": each for name, each in result.log_bf.items()}
    named |= {f"the inclusion of {name}": each for name, each in result.inclusion.items()}
    figures = [
        f"{bayes_factor_text(each.estimate, 3)} for {name} (log BF {with_error(each)})"
        for name, each in named.items()
    ]
    caveat = ", but it cannot be trusted" if result.is_in_doubt else ""
    return " ".join(
        [f"The Bayes factor is {listed(figures, 8)}{caveat}.", *on_trust(result.premises)]
    )


def _estimates_plot(result: BayesFactorResult) -> Plot:
    names = [*result.log_bf, *(f"incl. {name}" for name in result.inclusion)]
    values = [*result.log_bf.values(), *result.inclusion.values()]
    names = [f"{x}\n{bayes_factor_text(y.estimate, 3)}" for x, y in zip(names, values, strict=True)]
    style = Style(RED, marker="X", label="cannot be trusted") if result.is_in_doubt else Style()
    marks = [with_errors(range(len(names)), values, style)._replace(is_joined=False)]
    title = f"Bayes factors over {result.models[0]}"
    if result.inclusion:
        title += ", and of inclusion"
    ends, ticks = (-0.6, len(names) - 0.4), list(enumerate(names))
    plot = Plot(title, "", "Bayes factor", marks, ends, x_ticks=ticks)
    return on_bayes_factor_axis(plot, _PLOTTED_THRESHOLD)


def _sources(sources: Mapping[str, list[str]]) -> str:
    places = {"--data": "`--data`", "--set": "`--set`", "audit": "the audit file"}
    parts = [
        f"{listed([f'`{name}`' for name in names], 12)} from "
        + places.get(source, re.sub(r"^models\.", "the audit file's entry for ", source))
        for source, names in sources.items()
    ]
    return "; ".join(parts) + "."


def evidence_table(evidence: Mapping[str, Evidence]) -> Table:
    """Returns each model's log evidence, with its fit's diagnostics where there was a fit."""
    columns, rows = _in_columns({name: _evidence_cells(each) for name, each in evidence.items()})
    caption = ""
    if any(
        (each.pareto_k or 0) > PARETO_K_LIMIT and not each.heavy_tailed
        for each in evidence.values()
    ):
        caption = (
            f"A Pareto k above {PARETO_K_LIMIT} matters only if a few draws dominate an estimate, "
            "and a warning then says so."
        )
    return Table("Evidence", columns, rows, caption, range(1, len(columns)))


def _evidence_cells(evidence: Evidence) -> dict[str, str]:
    cells = {"log evidence": with_error(evidence)}
    if fit := evidence.diagnostics:
        cells |= {"draws": f"{fit.chains} × {fit.draws:,}", "R-hat": number(fit.rhat, 3)}
        cells |= {"ESS": f"{fit.ess:,.0f}", "divergent": str(fit.divergences)}
        cells["Pareto k"] = number(evidence.pareto_k, 1)
    elif size := evidence.particles:
        cells["runs × particles"] = f"{size.runs} × {size.particles:,}"
    elif weights := evidence.weights:
        cells |= {"draws": f"{weights.draws:,}", "ESS": f"{weights.effective:,.0f}"}
        cells["effects"] = f"{weights.effects:,}"
    return cells


def _in_columns(cells: Mapping[str, Mapping[str, str]]) -> tuple[list[str], list[list[str]]]:
    """Returns the columns that any model has a cell in, and a row for each model."""
    fullest_first = sorted(cells.values(), key=len)[::-1]
    columns = list(dict.fromkeys(column for own in fullest_first for column in own))
    rows = [[name, *(own.get(each, "-") for each in columns)] for name, own in cells.items()]
    return ["model", *columns], rows


def safeguards_table(evidence: Mapping[str, Evidence]) -> Table:
    """Returns the modes that were found, and the second estimate of each log evidence."""
    cells: dict[str, dict[str, str]] = {name: {} for name in evidence}
    modes_column, second_column = "modes", "second estimate"
    for name, each in evidence.items():
        if modes := each.modes:
            cells[name] |= {modes_column: str(modes.count), "shares": _shares(modes.shares)}
        if check := each.cross_check:
            second = "-"
            if check.estimate is not None:
                second = with_error(Measured(estimate=check.estimate, mcse=check.mcse))
            cells[name] |= {second_column: second, "by": check.by, "cross-check": check.outcome}
    columns, rows = _in_columns(cells)
    routes = dict.fromkeys(each.cross_check.by for each in evidence.values() if each.cross_check)
    caption = " ".join(f"“{each}” is {ROUTES[each]}." for each in routes)
    numeric = {at for at, each in enumerate(columns) if each in (modes_column, second_column)}
    title = "Second opinion" if routes else "Modes"
    return Table(title, columns, rows if columns[1:] else [], caption, numeric)


def _shares(shares: list[float]) -> str:
    percents = [f"{float(f'{100 * each:.2g}'):g}%" for each in shares]
    if len(shares) > 1 and shares[0] < 1.25 * shares[-1]:
        return f"{100 / len(shares):.2g}% each"
    return ", ".join(percents) if len(shares) <= 4 else f"{percents[0]} down to {percents[-1]}"


def _tables(result: BayesFactorResult) -> Iterator[Table]:
    reference = result.models[0]
    yield evidence_table(result.log_evidence)
    yield safeguards_table(result.log_evidence)

    rows = [[reference, "", "", f"{result.probability[reference]:.4g}"]]
    for name, value in result.log_bf.items():
        probability = f"{result.probability[name]:.4g}"
        rows.append([name, with_error(value), bayes_factor_text(value.estimate), probability])
    columns = ["model", "log BF", "BF", "probability"]
    yield _flagged(result, Table(f"Bayes factors over {reference}", columns, rows, "", {1, 2, 3}))

    sets = result.setting.inclusion if result.setting else {}
    rows = []
    for name, value in result.inclusion.items():
        probability = f"{sum(result.probability[model] for model in sets[name]):.4g}"
        rows.append([name, with_error(value), bayes_factor_text(value.estimate), probability])
    caption = f"Each compares a set of models with all the others. {inclusion_sets(sets)}"
    table = Table("Inclusion Bayes factors", ["feature", *columns[1:]], rows, caption, {1, 2, 3})
    yield _flagged(result, table)

    rows = [
        [name, with_error(value), bayes_factor_text(value.estimate)]
        for name, value in result.log_bf_renormalised.items()
    ]
    caption = (
        "With the missing constants put in, and nothing else changed. If a fault is more than a "
        "constant, mend the program and run this again."
    )
    yield Table(f"Renormalised Bayes factors over {reference}", columns[:3], rows, caption, {1, 2})

    rows = [
        [name, with_error(value), bayes_factor_text(value.estimate)]
        for name, value in result.log_bf_programs.items()
    ]
    title = f"From the Stan programs with every safeguard, over {reference}"
    yield Table(title, columns[:3], rows, numeric={1, 2})

    rows = []
    for name, each in result.distribution.items():
        shares = _numbers(each.surprise[name], each.surprise[reference], each.auc)
        rows.append([name, *shares, f"{each.implied_prior:.3f} ({each.declared_prior:.3f})"])
    columns = ["model", "surprise, own", f"surprise, {reference}", "AUC", "implied prior (true)"]
    caption = (
        "A surprise is the share of a model's own simulations that favour it more than "
        "these data do. Both near 1: neither model fits."
    )
    yield Table("The Bayes factor in simulations", columns, rows, caption, {1, 2, 3, 4})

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
