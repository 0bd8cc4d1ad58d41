"""Turns a study into an audit's result, the one record that every report is made from."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Ints
from bfcheck.inputs.schema import Gate
from bfcheck.records.lint import LintResult
from bfcheck.records.premise import Premise, PremiseName, on_trust, reasons_against, worst_of
from bfcheck.records.result import (
    AuditResult,
    Check,
    Counts,
    FailureCount,
    FitSummary,
    Plots,
    Provenance,
    Simulated,
)
from bfcheck.records.study import Study
from bfcheck.verdict.causes import likely_causes
from bfcheck.verdict.checks.family import FailedAudit
from bfcheck.verdict.checks.plots import make_plots
from bfcheck.verdict.claims import basis_of, calibrated_range, describe_ranges, what_passed
from bfcheck.verdict.outcome import (
    Outcome,
    bias_intervals,
    decide,
    given_premises,
    integral_by_checks,
)
from bfcheck.verdict.own_data.findings import OwnData
from bfcheck.verdict.own_data.outside import outside_simulations
from bfcheck.verdict.shares import all_checks

_LISTED_FAILURES = 10
_BLIND_SPOT = (
    "A Bayes factor that ignores part of the data would pass these checks too. In an audit, "
    "a log-likelihood in `quantities`, or `witness: true`, catches that."
)


class RunRemarks(NamedTuple):
    """What a run knows beyond its study. The verdict decides where each is said."""

    untested: Sequence[str] = ()
    """What the direct checks could not do, which may be why the audit is inconclusive."""
    absurd_data: Sequence[str] = ()
    advice: Sequence[str] = ()
    scope: Sequence[str] = ()
    """What an audit of this kind cannot show."""
    source: str = "of the table"
    """Completes "on 48 data sets"."""
    beside_a_pass: Sequence[str] = ()
    first_causes: Sequence[str] = ()
    """Causes of a failure that were found by fitting again."""
    simulated: Sequence[Simulated] = ()
    own: OwnData | None = None
    doubts: Sequence[str] = ()
    """These count only against a Bayes factor of the user's own data."""


_NO_REMARKS = RunRemarks()


def judge(
    name: str,
    study: Study,
    gate: Gate,
    provenance: Provenance,
    *,
    requested: int | None = None,
    lint: LintResult | None = None,
    premises: Sequence[Premise] = (),
    assumed: Collection[PremiseName] = (),
    judged: tuple[list[Check], Outcome] | None = None,
    notes: Sequence[str] = (),
    remarks: RunRemarks = _NO_REMARKS,
) -> AuditResult:
    """Returns the result. `judged` holds the checks and outcome, if a look has computed them."""
    checks = judged[0] if judged else all_checks(study, gate, lint)
    by_checks = judged[1] if judged else decide(study, checks, gate)
    own, models = remarks.own, study.design.models
    if own and own.reported:
        checks = [*own.reported_checks(), *checks]
    ranges = {x: calibrated_range(study, models.index(x)) for x in by_checks.by_calibration}
    outside = outside_simulations(study, own.summaries, own.log_bf) if own else None
    of_own, doubts = own.trust(models, ranges, outside, assumed) if own else ([], [])
    doubts, integral = [*doubts, *(remarks.doubts if own else ())], []
    if premises or of_own:
        integral = worst_of([*of_own, *integral_by_checks(study, checks, by_checks, assumed)])
    if own and own.said_of_reported("wrong"):
        by_checks = decide(study, checks, gate)
    outcome = given_premises(by_checks, premises, doubts)
    biases, audit = bias_intervals(checks), FailedAudit(study, checks, gate.alpha, lint)
    summary, notes = outcome.summary, [*notes, *filter(None, [outside])]
    tested = list(describe_ranges(ranges, names_them=bool(models[2:])))
    if outcome.verdict == "pass":
        summary = what_passed(study, checks, outcome.bounds, gate, remarks.source)
        summary += [*tested, *remarks.beside_a_pass]
        notes += [basis_of(study, outcome.bounds, gate), *remarks.scope]
        sees_ignored_data = study.ranks or study.witness is not None or study.bridged
        if not sees_ignored_data:
            notes.append(_BLIND_SPOT)
        notes += [*remarks.untested, *remarks.absurd_data]
    elif outcome.verdict == "inconclusive" and (reasons_against(premises) or doubts):
        summary += remarks.advice
        notes += [*tested, *remarks.untested, *remarks.absurd_data, *remarks.scope]
    else:
        summary += [*(tested if all(ranges.values()) else ()), *remarks.untested, *remarks.advice]
        notes += [*remarks.absurd_data, *remarks.scope]
    # An overview of several audits shows only the first paragraph.
    opening = [*(own.opening(models[0]) if own else ()), summary[0]]
    summary = [" ".join([*opening, *on_trust([*premises, *integral])]), *summary[1:]]
    summary += own.said_of_reported("right") if own else []
    causes = [*(own.causes if own else ()), *remarks.first_causes]
    return AuditResult(
        name=name,
        verdict=outcome.verdict,
        summary=summary,
        models=study.design.models,
        priors=study.design.priors,
        inclusion=study.design.inclusion,
        alpha=gate.alpha,
        tolerance=gate.tolerance,
        simulations=_counts(study, requested or len(study)),
        simulations_needed=outcome.simulations_needed,
        log_bf=dict(own.log_bf) if own else {},
        log_bf_audited=dict(own.by_method) if own else {},
        reported=dict(own.reported) if own else {},
        calibrated_range={name: each for name, each in ranges.items() if each},
        premises=[*premises, *integral],
        checks=checks,
        bias=biases,
        bias_bound=dict(outcome.bounds),
        evidence_error={
            each.subject: each.interval for each in audit.named("exact_draw") if each.interval
        },
        causes=[*causes, *likely_causes(audit)] if outcome.verdict == "fail" else [],
        notes=notes,
        simulated=list(remarks.simulated),
        fits=_fit_summaries(study),
        lint=lint,
        provenance=provenance,
        plots=make_plots(study, checks, gate.alpha, gate.tolerance) if biases else Plots(),
    )


def _counts(study: Study, requested: int) -> Counts:
    def by_model(truth: Ints) -> dict[str, int]:
        return {name: int(np.sum(truth == at)) for at, name in enumerate(study.design.models)}

    failed = ~study.completed
    return Counts(
        requested=requested,
        completed=int(study.completed.sum()),
        failed=int(failed.sum()),
        by_true_model=by_model(study.true_model),
        failed_by_true_model=by_model(study.true_model[failed]),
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
            max_rhat=np.fmax.reduce(fits["rhat"]),
            min_ess=fits["ess"].min(),
            median_draws=float(np.median(fits["draws"])),
            divergent_fits=int(np.sum(fits["divergences"] > 0)),
            flagged_fits=int(fits["flagged"].sum()),
        )
    return summaries
