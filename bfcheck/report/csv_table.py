"""A row for each simulation, in the form that `bfcheck check` reads."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bfcheck.records.simulation import Acceptance, Design, Simulation
from bfcheck.text import printable


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return value
    return ("'" if value.lstrip().startswith(("=", "+", "-", "@", "'")) else "") + printable(value)


def write_rows(rows: Sequence[Mapping[str, Any]]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column, "NA")) for column in columns] for row in rows)
    return text.getvalue()


def design_columns(design: Design, acceptance: Acceptance | None) -> dict[str, Any]:
    """Numbered and not named, since R rewrites names in a header."""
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
    return (
        ["log_bf"] if len(design.models) == 2 else [f"log_bf_{name}" for name in design.models[1:]]
    )


def simulation_row(design: Design, simulation: Simulation) -> dict[str, Any]:
    evidence = simulation.evidence
    row: dict[str, Any] = {
        "simulation": simulation.index + 1,
        "true_model": "NA"
        if simulation.true_model is None
        else design.models[simulation.true_model],
    }
    for at, column in enumerate(result_columns(design), 1):
        row[column] = evidence[at].estimate - evidence[0].estimate if evidence else "NA"
    for name, each in zip(design.models, evidence, strict=False):
        row[f"log_evidence_{name}"] = each.estimate
        if fit := each.diagnostics:
            facts = {
                "mcse": each.mcse,
                "rhat": fit.rhat,
                "ess": fit.ess,
                "divergences": fit.divergences,
            }
            row |= {f"{fact}_{name}": value for fact, value in facts.items()}
    row |= {f"rank_{name}": rank for name, rank in simulation.ranks.items()}
    return (
        row | {"failure": simulation.failure or ""} | design_columns(design, simulation.acceptance)
    )


def render_csv(design: Design, simulations: Iterable[Simulation]) -> str:
    return write_rows([simulation_row(design, each) for each in simulations])
