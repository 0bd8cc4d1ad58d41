"""The tables of `bf`, `lint`, `replay` and `doctor`."""

import math
from collections.abc import Mapping

from bfcheck.records.bayes_factor import BayesFactorResult
from bfcheck.records.evidence import Evidence
from bfcheck.records.installation import Installation
from bfcheck.records.lint import LintResult, Measured
from bfcheck.records.replay import Replay
from bfcheck.report.document import Table, number, p_value


def _measured(value: Measured | Evidence) -> str:
    digits = 3 if not value.mcse or value.mcse >= 0.001 else 4
    return number(value.estimate, digits) + (
        "" if value.mcse is None else f" ± {value.mcse:.{digits}f}"
    )


def _ratio(log_ratio: float) -> str:
    if not math.isfinite(log_ratio) or abs(log_ratio) < 700:
        return f"{math.exp(log_ratio):.4g}"
    return f"1e{log_ratio / math.log(10):+.0f}"


def evidence_table(evidence: Mapping[str, Evidence]) -> Table:
    columns, rows = ["model", "log evidence"], []
    for name, each in evidence.items():
        rows.append([name, _measured(each)])
        if fit := each.diagnostics:
            columns[2:] = "draws", "R-hat", "ESS", "divergent", "Pareto k"
            rows[-1] += (
                f"{fit.chains} × {fit.draws:,}",
                number(fit.rhat, 3),
                f"{fit.ess:,.0f}",
                str(fit.divergences),
                number(each.pareto_k, 1),
            )
    return Table("Evidence", columns, rows, numeric=set(range(1, 7)))


def bayes_factor_tables(result: BayesFactorResult) -> list[Table]:
    reference = result.models[0]
    factors = [[reference, "", "", f"{result.probability[reference]:.4g}"]] + [
        [name, _measured(value), _ratio(value.estimate), f"{result.probability[name]:.4g}"]
        for name, value in result.log_bf.items()
    ]
    distributions = [
        [
            name,
            number(each.surprise[name], 3),
            number(each.surprise[reference], 3),
            number(each.auc, 3),
            f"{each.implied_prior:.3f} ({each.declared_prior:.3f})",
        ]
        for name, each in result.distribution.items()
    ]
    partials = [
        [
            name,
            str(each.rows),
            *(number(value, 3) for value in (each.partial, each.geometric, each.arithmetic)),
        ]
        for name, each in result.partial.items()
    ]
    fits = [
        [
            name,
            number(each.statistic, 3),
            f"{each.low:.3f} to {each.high:.3f}",
            p_value(each.p_value),
            each.predictive,
        ]
        for name, each in result.goodness_of_fit.items()
    ]
    tables = [
        evidence_table(result.log_evidence),
        Table(
            f"Bayes factors over {reference}",
            ["model", "log BF", "BF", "probability"],
            factors,
            numeric={1, 2, 3},
        ),
        Table(
            "The Bayes factor in simulations",
            ["model", "surprise, own", f"surprise, {reference}", "AUC", "implied prior (true)"],
            distributions,
            "A surprise is the share of a model's own simulations that favour it more than "
            "these data do. Both near 1: neither model fits.",
            {1, 2, 3, 4},
        ),
        Table(
            "Partial and intrinsic log BFs",
            ["model", "training rows", "partial", "geometric", "arithmetic"],
            partials,
            numeric={1, 2, 3, 4},
        ),
        Table(
            "Goodness of fit",
            ["model", "statistic", "if the model holds", "p", "predictions from"],
            fits,
            "A small p says that the model does not fit.",
            {1, 3},
        ),
    ]
    return [table for table in tables if table.rows]


def prior_mass_table(result: LintResult) -> Table:
    rows = [
        [name, _measured(result.log_prior_mass[name]) if name in result.log_prior_mass else "-"]
        for name in result.checked
    ]
    return Table("Priors", ["model", "log mass"], rows, "A normalised prior has 0.", {1})


def replay_tables(replay: Replay) -> list[Table]:
    simulation = replay.simulation
    extreme = sorted(simulation.own_ranks.items(), key=lambda item: min(item[1], 1 - item[1]))[:5]
    tables = [
        evidence_table(dict(zip(replay.models, simulation.evidence, strict=False))),
        Table(
            "Most extreme true values",
            ["variable", "posterior quantile"],
            [[name, number(rank)] for name, rank in extreme],
            numeric={1},
        ),
    ]
    return [table for table in tables if table.rows]


def installation_tables(installation: Installation) -> list[Table]:
    return [
        Table(
            "Versions",
            ["package", "version"],
            [list(item) for item in installation.versions.items()],
        ),
        Table(
            "Engines",
            ["part", "status", "detail"],
            [[each.name, each.status, each.detail] for each in installation.components],
        ),
    ]
