"""The tables of an audit: one for each family of checks, then the fits and failed simulations."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bfcheck.base.text import listed
from bfcheck.linting.rules import RULES
from bfcheck.records.result import AuditResult, Check, Simulated
from bfcheck.report.document import Status, Table
from bfcheck.report.numbers import interval, number, p_value
from bfcheck.verdict.checks import FAMILIES
from bfcheck.verdict.checks.family import CheckFamily
from bfcheck.verdict.checks.ranks import VARIABLE_TITLES

_COLUMNS_AT_ONCE = 4


def audit_tables(result: AuditResult) -> Iterator[Table]:
    """Yields the tables."""
    yield _simulated(result)
    for family in FAMILIES.values():
        checks = [check for check in result.checks if check.family == family.name]
        for at, table in enumerate(_family_tables(family, checks, result)):
            yield table if at else table._replace(legend=family.purpose)
    yield _fits(result)
    yield _failures(result)


def _family_tables(
    family: CheckFamily, checks: list[Check], result: AuditResult
) -> Iterator[Table]:
    """A family's layout follows from what its checks hold."""
    if family.name == "density":
        checks = [each for each in checks if not is_in_premises(each.name, result)]
        yield from _rules_by_model(family, checks, result)
    elif any(check.variable for check in checks):
        yield from _variables_by_model(family, checks, result.models)
    elif any(check.interval for check in checks):
        yield _estimates(family, checks, result.alpha or 0)
    else:
        sets = inclusion_sets(result.inclusion) if family.name == "calibration" else ""
        yield _statistics(family, checks)._replace(caption=sets)


def is_in_premises(rule: str, result: AuditResult) -> bool:
    """Whether the table of premises speaks for this rule. Older runs have no such table."""
    return bool(result.premises and rule in RULES and RULES[rule].premise)


def inclusion_sets(inclusion: Mapping[str, Sequence[str]]) -> str:
    """Returns a sentence for each set of models."""
    return " ".join(f"`{name}` is {listed(x, 50)} together." for name, x in inclusion.items())


def _simulated(result: AuditResult) -> Table:
    groups: dict[tuple[str, str, str], list[Simulated]] = defaultdict(list)
    for each in result.simulated:
        groups[each.model, each.outcome, each.method].append(each)
    rows = [
        [
            model,
            outcome,
            f"{sum(each.values for each in parts):,} of {parts[0].of:,}",
            listed(list(dict.fromkeys(each.line for each in parts))),
            method,
        ]
        for (model, outcome, method), parts in groups.items()
    ]
    caption = "All other data stayed as you gave them."
    return Table(
        "Simulated outcomes", ["model", "outcome", "values", "line", "drawn"], rows, caption, {2}
    )


def _test_title(family: CheckFamily, check: Check) -> str:
    test = family.tests.get(family.test_name(check))
    return test.title if test else check.name  # A run stored by another release may have others.


def _status(checks: Sequence[Check], figure: str = "") -> Status:
    return Status("pass" if all(check.passed for check in checks) else "FAIL", figure)


def _grid(
    title: str, columns: Sequence[str], cells: Mapping[tuple[str, str], str], caption: str = ""
) -> Iterator[Table]:
    """Lays out cells by row and column, in several tables if one would be too wide.

    The first of `columns` heads the rows' labels. Other columns are left out if they are empty.
    """
    filled = [column for column in columns[1:] if any(column == each for _, each in cells)]
    for start in range(0, len(filled), _COLUMNS_AT_ONCE):
        shown = filled[start : start + _COLUMNS_AT_ONCE]
        labels = dict.fromkeys(row for row, column in cells if column in shown)
        rows = [[label, *(cells.get((label, column), "") for column in shown)] for label in labels]
        yield Table(title, [columns[0], *shown], rows, caption)


def _rules_by_model(
    family: CheckFamily, checks: list[Check], result: AuditResult
) -> Iterator[Table]:
    cells, masses = {}, result.lint.log_prior_mass if result.lint else {}
    for check in checks:
        mass = masses.get(check.subject) if check.name == "prior_mass" else None
        figure = ""
        if mass or check.statistic:
            figure = number(mass.estimate if mass else check.statistic)
        cells[_test_title(family, check), check.subject] = _status([check], figure)
    return _grid(family.title, ["check", *result.models], cells)


def _variables_by_model(
    family: CheckFamily, checks: list[Check], models: list[str]
) -> Iterator[Table]:
    groups: dict[tuple[str, str | None], list[Check]] = defaultdict(list)
    sizes: Counter[str] = Counter()
    for check in checks:
        variable = check.variable or ""
        groups[variable, check.model].append(check)
        sizes[variable] = max(sizes[variable], len(groups[variable, check.model]))
    cells = {}
    columns = {model: f"{model} alone" if model else "averaged" for model in (None, *models)}
    for (variable, model), group in groups.items():
        size = f" ({sizes[variable]})" if sizes[variable] > 1 else ""
        cell = _status(group, p_value(min(check.p_value for check in group)))
        cells[VARIABLE_TITLES.get(variable, variable) + size, columns[model]] = cell
    caption = "p-values, the smallest for an array. Among so many, a few small ones are normal."
    return _grid(family.title, ["variable", *columns.values()], cells, caption)


def _row(family: CheckFamily, check: Check, *cells: str) -> list[str]:
    title = _test_title(family, check)
    return [title, check.subject, *cells, p_value(check.p_value), _status([check])]


def _estimates(family: CheckFamily, checks: list[Check], alpha: float) -> Table:
    rows, caption = [], family.caption(checks)
    for check in checks:
        digits = 3 if check.name.startswith("dap") else 2
        estimate = interval(check.interval, digits) if check.interval else number(check.statistic)
        rows.append(_row(family, check, estimate, number(check.expected, digits)))
    level = f"{100 - 100 * alpha:g}%"
    columns = ["test", "model", f"estimate ({level} interval)", "expected", "p", "result"]
    return Table(family.title, columns, rows, caption, {3, 4})


def _statistics(family: CheckFamily, checks: list[Check]) -> Table:
    rows = [_row(family, check, f"{check.statistic:.3g}") for check in checks]
    return Table(family.title, ["test", "model", "statistic", "p", "result"], rows, numeric={2, 3})


def _fits(result: AuditResult) -> Table:
    rows = []
    for name, fit in result.fits.items():
        medians = _whole(fit.median_draws), number(fit.median_mcse, 3)
        worst = number(fit.max_rhat), number(fit.min_ess, 0)
        rows.append([name, *medians, *worst, str(fit.divergent_fits), str(fit.flagged_fits)])
    columns = [
        "model",
        "draws",
        "MC error",
        "max R-hat",
        "min ESS",
        "with divergences",
        "with warnings",
    ]
    caption = "Draws and error are medians; the last two columns count fits."
    return Table("Fits", columns, rows, caption, range(1, 7))


def _whole(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:,.0f}"


def _failures(result: AuditResult) -> Table:
    counts = result.simulations
    by_model = ", ".join(
        f"{name}: {failed} of {counts.by_true_model[name]}"
        for name, failed in counts.failed_by_true_model.items()
    )
    rows = [[str(each.count), str(each.first), each.reason] for each in counts.failures]
    replay = " `bfcheck replay RUN N` reruns one." if result.provenance.estimator else ""
    caption = f"By true model, {by_model}.{replay}"
    return Table("Failed simulations", ["count", "first", "reason"], rows, caption, {0, 1})
