"""A study, judged: the one record that every report is made from."""

from collections.abc import Sequence

import numpy as np

from bfcheck.checks.density import density_checks
from bfcheck.checks.plots import make_plots
from bfcheck.records.lint import LintResult
from bfcheck.records.result import (
    AuditResult,
    Check,
    Counts,
    FailureCount,
    FitSummary,
    Plots,
    Provenance,
)
from bfcheck.records.study import Study
from bfcheck.spec.schema import Gate
from bfcheck.verdict.budget import decided_checks
from bfcheck.verdict.causes import Case, likely_causes
from bfcheck.verdict.outcome import Outcome, decide
from bfcheck.verdict.shares import lint_level

_LISTED_FAILURES = 10


def all_checks(
    study: Study, gate: Gate, lint: LintResult | None, spent: float = 1.0
) -> list[Check]:
    density = density_checks(lint, lint_level(gate)) if lint else []
    return density + decided_checks(study, gate.alpha, spent)


def judge(
    name: str,
    study: Study,
    gate: Gate,
    provenance: Provenance,
    *,
    requested: int | None = None,
    lint: LintResult | None = None,
    judged: tuple[list[Check], Outcome] | None = None,
    notes: Sequence[str] = (),
    rejection_loop: str | None = None,
) -> AuditResult:
    """`judged` is the checks and outcome of the look that ended a run."""
    checks = judged[0] if judged else all_checks(study, gate, lint)
    outcome = judged[1] if judged else decide(study, checks, gate)
    biases = {
        check.subject: check.interval for check in checks if check.name == "bias" and check.interval
    }
    case = Case(study, checks, gate.alpha, lint, rejection_loop)
    return AuditResult(
        name=name,
        verdict=outcome.verdict,
        summary=outcome.summary,
        models=study.design.models,
        priors=study.design.priors,
        alpha=gate.alpha,
        tolerance=gate.tolerance,
        simulations=_counts(study, requested or len(study)),
        simulations_needed=outcome.simulations_needed,
        checks=checks,
        bias=biases,
        causes=likely_causes(case) if outcome.verdict == "fail" else [],
        notes=[*notes, *(_blind_spots(study) if outcome.verdict == "pass" else [])],
        fits=_fit_summaries(study),
        lint=lint,
        provenance=provenance,
        plots=make_plots(study, checks, gate.alpha) if biases else Plots(),
    )


def _blind_spots(study: Study) -> list[str]:
    if study.ranks or study.witness is not None:
        return []
    return [
        "A Bayes factor that ignores part of the data would pass these checks too. In an audit, "
        "a log-likelihood in `quantities`, or `witness: true`, catches that."
    ]


def _counts(study: Study, requested: int) -> Counts:
    names, failed = study.design.models, ~study.completed
    return Counts(
        requested=requested,
        completed=int(study.completed.sum()),
        failed=int(failed.sum()),
        by_true_model={
            name: int(np.sum(study.true_model == model)) for model, name in enumerate(names)
        },
        failed_by_true_model={
            name: int(np.sum(study.true_model[failed] == model)) for model, name in enumerate(names)
        },
        failures=[
            FailureCount(reason=reason, count=count, first=first + 1)
            for reason, (count, first) in list(study.failures.items())[:_LISTED_FAILURES]
        ],
    )


def _fit_summaries(study: Study) -> dict[str, FitSummary]:
    summaries = {}
    for model, name in enumerate(study.design.models if study.fits else []):
        fits = {column: values[study.completed, model] for column, values in study.fits.items()}
        summaries[name] = FitSummary(
            median_mcse=float(np.median(fits["mcse"])),
            max_rhat=fits["rhat"].max(),
            min_ess=fits["ess"].min(),
            median_draws=float(np.median(fits["draws"])),
            divergent_fits=int(np.sum(fits["divergences"] > 0)),
            flagged_fits=int(fits["flagged"].sum()),
        )
    return summaries
