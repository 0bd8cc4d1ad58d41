"""Writes simulations as a CSV table, in the form that `bfcheck check` reads."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bfcheck.base.text import printable
from bfcheck.records.simulation import Acceptance, Design, Simulation


def _escape_cell(value: Any) -> Any:
    """Returns a value that is safe to write: text that a spreadsheet would run is escaped."""
    if not isinstance(value, str):
        return value
    is_formula = value.lstrip().startswith(("=", "+", "-", "@", "'"))
    return f"'{printable(value)}" if is_formula else printable(value)


def write_rows(rows: Sequence[Mapping[str, Any]]) -> str:
    """Returns the rows as CSV text, with `NA` wherever a row lacks a column."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_escape_cell, columns))
    writer.writerows([_escape_cell(row.get(column, "NA")) for column in columns] for row in rows)
    return text.getvalue()


def design_columns(design: Design, acceptance: Acceptance | None) -> dict[str, Any]:
    """Returns the columns that record the models, their priors and their acceptance counts.

    The columns are numbered, as in `prior_1`, because R would alter a model's name in a header.
    """
    lists: dict[str, Sequence[Any] | None] = {
        "model": design.models,
        "prior": design.priors,
        "offset": design.offsets,
        "offset_error": design.offset_errors,
        "tried": acceptance.tried if acceptance else None,
        "kept": acceptance.kept if acceptance else None,
    }
    return {
        f"{stem}_{at}": value
        for stem, values in lists.items()
        for at, value in enumerate(values or (), 1)
    }


def result_columns(design: Design) -> list[str]:
    """Returns the names of the log Bayes factor columns, one for each model after the first."""
    return (
        ["log_bf"] if len(design.models) == 2 else [f"log_bf_{name}" for name in design.models[1:]]
    )


def simulation_row(design: Design, simulation: Simulation) -> dict[str, Any]:
    """Returns one simulation's results, diagnostics, true values and ranks, by column name."""
    evidence = simulation.evidence
    true_model = "NA" if simulation.true_model is None else design.models[simulation.true_model]
    row: dict[str, Any] = {"simulation": simulation.index + 1, "true_model": true_model}
    for at, column in enumerate(result_columns(design), 1):
        row[column] = evidence[at].estimate - evidence[0].estimate if evidence else "NA"
    for name, each in zip(design.models, evidence, strict=False):
        row[f"log_evidence_{name}"] = each.estimate
        if each.diagnostics or each.particles:
            row[f"mcse_{name}"] = each.mcse
        if fit := each.diagnostics:
            row |= {f"{key}_{name}": getattr(fit, key) for key in ("rhat", "ess", "divergences")}
    row |= {
        f"bridged_{name}": x.estimate
        for name, x in zip(design.models, simulation.bridged, strict=False)
    }
    for each in simulation.bridged or evidence:
        if (exact := each.exact_draw) and exact.from_proposal:
            row["exact_draw_ratio"] = exact.from_chain / exact.from_proposal
    row |= {f"true_{name}": x for name, x in simulation.true_values.items() if name != "model"}
    row |= {f"rank_{name}": rank for name, rank in simulation.ranks.items()}
    return (
        row | {"failure": simulation.failure or ""} | design_columns(design, simulation.acceptance)
    )


def render_csv(design: Design, simulations: Iterable[Simulation]) -> str:
    """Returns CSV text with one row for each simulation."""
    return write_rows([simulation_row(design, each) for each in simulations])
