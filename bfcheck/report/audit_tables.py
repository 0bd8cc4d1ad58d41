"""The tables of an audit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bfcheck.records.result import AuditResult, Check
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.report.document import (
    Entry,
    Refused,
    Table,
    interval,
    number,
    p_value,
    status,
)
from bfcheck.text import counted, listed

_TEST_NAMES = {
    "bias": "log BF bias",
    "dap_t": "t-test",
    "dap_gaffke": "Gaffke",
    "brier": "Brier",
    "worst_miss": "worst miss",
    "prior_mass": "prior mass",
    "flat_prior": "no flat prior",
    "outcome_prior": "prior ignores outcome",
    "outcome_scale": "same outcome",
    "dropped_constants": "dropped constants",
    "simulator_density": "matches simulator",
}
_VARIABLE_NAMES = {JOINT_DENSITY: "joint log density", "model": "model index"}
_COLUMNS_AT_ONCE = 4


def test_name(check: Check) -> str:
    return _TEST_NAMES.get(check.name, check.name)


def variable_name(variable: str | None) -> str:
    return _VARIABLE_NAMES.get(variable or "", variable or "")


def headline(result: AuditResult) -> str:
    source, counts = result.provenance, result.simulations
    facts = [counted(counts.completed + counts.failed, "simulation")]
    if source.estimator:
        facts += [source.estimator, f"seed {source.seed}"]
    return f"{listed(result.models[1:])} against {result.models[0]}: {', '.join(facts)}"


def audit_tables(result: AuditResult) -> list[Table]:
    families: dict[str, list[Check]] = defaultdict(list)
    for check in result.checks:
        families[check.family].append(check)
    tables = [
        *_density(result, families["density"]),
        _dap(result, families["dap"]),
        _scores("Calibration", families["calibration"]),
        *_ranks(result, families["rank"]),
        _scores("Witness", families["witness"]),
        _fits(result),
        _failures(result),
    ]
    return [table for table in tables if table.rows]


def _grid(
    title: str,
    corner: str,
    cells: dict[tuple[str, str], str],
    columns: Sequence[str],
    caption: str = "",
) -> Iterator[Table]:
    """Several tables where one would be too wide."""
    columns = [column for column in columns if any(column == each for _, each in cells)]
    for start in range(0, len(columns), _COLUMNS_AT_ONCE):
        shown = columns[start : start + _COLUMNS_AT_ONCE]
        labels = dict.fromkeys(row for row, column in cells if column in shown)
        rows = [[label, *(cells.get((label, column), "") for column in shown)] for label in labels]
        yield Table(title, [corner, *shown], rows, caption)


def _density(result: AuditResult, checks: Sequence[Check]) -> Iterator[Table]:
    cells = {}
    for check in checks:
        mass = (
            result.lint.log_prior_mass.get(check.subject)
            if result.lint and check.name == "prior_mass"
            else None
        )
        size = mass.estimate if mass else check.statistic or None
        cells[test_name(check), check.subject] = status(check.passed) + (
            "" if size is None else f" {number(size)}"
        )
    return _grid("Density", "check", cells, result.models)


def _dap(result: AuditResult, checks: Sequence[Check]) -> Table:
    rows = []
    for check in checks:
        assert check.interval
        digits = 2 if check.name == "bias" else 3
        cells = [
            interval(check.interval, digits),
            number(check.expected, digits),
            p_value(check.p_value),
        ]
        rows.append([test_name(check), check.subject, *cells, status(check.passed)])
    level = f"{100 - 100 * (result.alpha or 0):g}%"
    is_overruled = any(check.passed and check.p_value <= check.level for check in checks)
    caption = (
        "The t-test is unreliable on these probabilities, so Gaffke's test decides." * is_overruled
    )
    columns = ["test", "model", f"estimate ({level} interval)", "expected", "p", "result"]
    return Table("Data-averaged posterior (DAP)", columns, rows, caption, {3, 4})


def _scores(title: str, checks: Sequence[Check]) -> Table:
    rows = [
        [
            test_name(each),
            each.subject,
            f"{each.statistic:.3g}",
            p_value(each.p_value),
            status(each.passed),
        ]
        for each in checks
    ]
    return Table(title, ["test", "model", "statistic", "p", "result"], rows, numeric={2, 3})


def _ranks(result: AuditResult, checks: Sequence[Check]) -> Iterator[Table]:
    groups: dict[tuple[str | None, str | None], list[Check]] = defaultdict(list)
    for check in checks:
        groups[check.variable, check.model].append(check)
    sizes = {
        variable: max(len(each) for (name, _), each in groups.items() if name == variable)
        for variable, _ in groups
    }
    cells = {}
    for (variable, model), members in groups.items():
        label = variable_name(variable) + (f" ({sizes[variable]})" if sizes[variable] > 1 else "")
        verdict = status(all(each.passed for each in members))
        cells[label, f"{model} alone" if model else "averaged"] = (
            f"{verdict} {p_value(min(each.p_value for each in members))}"
        )
    caption = "p-values, the smallest for an array. Among so many, a few small ones are normal."
    return _grid(
        "Ranks",
        "variable",
        cells,
        ["averaged", *(f"{name} alone" for name in result.models)],
        caption,
    )


def _fits(result: AuditResult) -> Table:
    rows = [
        [
            name,
            f"{fit.median_draws:,.0f}",
            number(fit.median_mcse, 3),
            number(fit.max_rhat),
            f"{fit.min_ess:.0f}",
            str(fit.divergent_fits),
            str(fit.flagged_fits),
        ]
        for name, fit in result.fits.items()
    ]
    columns = ["model", "draws", "MC error", "max R-hat", "min ESS", "divergent", "warnings"]
    return Table(
        "Fits",
        columns,
        rows,
        "Draws and error are medians; the last two columns count fits.",
        set(range(1, 7)),
    )


def _failures(result: AuditResult) -> Table:
    counts = result.simulations
    by_model = ", ".join(
        f"{name}: {failed} of {counts.by_true_model[name]}"
        for name, failed in counts.failed_by_true_model.items()
    )
    rows = [[str(each.count), str(each.first), each.reason] for each in counts.failures]
    replay = " `bfcheck replay RUN N` reruns one." if result.provenance.estimator else ""
    return Table(
        "Failed simulations",
        ["count", "first", "reason"],
        rows,
        f"By true model, {by_model}.{replay}",
        {0, 1},
    )


def remarks(result: AuditResult) -> list[str]:
    """Notes, and what lint found that is not already among the causes."""
    findings = [
        each for each in (result.lint.findings if result.lint else []) if each.severity != "error"
    ]
    return [f"{each.file}:{each.line}: {each.message}" for each in findings] + result.notes


def overview(entries: Sequence[Entry]) -> Table:
    rows = []
    for entry in entries:
        why = entry.message if isinstance(entry, Refused) else (entry.causes or entry.summary)[0]
        rows.append([entry.name, entry.verdict.upper(), why])
    return Table("All audits", ["audit", "verdict", "why"], rows)
