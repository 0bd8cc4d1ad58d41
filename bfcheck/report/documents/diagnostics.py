"""The tables of each model's log evidence, and of the safeguards around it."""

from collections.abc import Mapping

from bfcheck.records.evidence import PARETO_K_LIMIT, RHAT_LIMIT, ROUTES, Evidence
from bfcheck.records.lint import Measured
from bfcheck.report.document import Table
from bfcheck.report.numbers import number, with_error

_EXPLAINED = {
    "log evidence": "The log evidence is the log of the probability of the data under a model.",
    "draws": "The draws are those that the estimate rests on.",
    "runs × particles": "Each run moves its particles from the prior to the posterior.",
    "R-hat": f"R-hat compares the chains with one another, and should be under {RHAT_LIMIT}.",
    "ESS": "ESS is the number of independent draws that they are worth.",
    "divergent": "A divergent step of the sampler may mean that it missed a part of the posterior.",
    "Pareto k": f"A Pareto k under {PARETO_K_LIMIT} says that no few draws dominate the estimate.",
    "effects": "The effects are the parameters that were integrated out.",
    "modes": "The modes are the posterior's separate peaks, with their shares of the evidence.",
    "second estimate": "The second estimate is the log evidence by an independent route.",
}


def _legend(columns: list[str]) -> str:
    return " ".join(_EXPLAINED[each] for each in columns if each in _EXPLAINED)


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
    return Table("Evidence", columns, rows, caption, range(1, len(columns)), _legend(columns))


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
    return Table(title, columns, rows if columns[1:] else [], caption, numeric, _legend(columns))


def _shares(shares: list[float]) -> str:
    percents = [f"{float(f'{100 * each:.2g}'):g}%" for each in shares]
    if len(shares) > 1 and shares[0] < 1.25 * shares[-1]:
        return f"{100 / len(shares):.2g}% each"
    return ", ".join(percents) if len(shares) <= 4 else f"{percents[0]} down to {percents[-1]}"
