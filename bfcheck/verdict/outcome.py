"""Decides between pass, fail and inconclusive, and gives the reason in plain words."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit

from bfcheck.base import limits
from bfcheck.base.text import counted, listed, unique
from bfcheck.inputs.schema import Gate
from bfcheck.records.premise import (
    Premise,
    PremiseName,
    PremiseStatus,
    integral_premise,
    reasons_against,
)
from bfcheck.records.result import BiasBound, Check, Interval, Verdict
from bfcheck.records.study import Study
from bfcheck.verdict.bias_bounds import bound_by_exact_draws
from bfcheck.verdict.checks import FAMILIES
from bfcheck.verdict.checks.dap import against_reference, describe_bias, estimate_biases
from bfcheck.verdict.claims import describe_bound, reach
from bfcheck.verdict.noise import noise_of
from bfcheck.verdict.shares import all_checks

_LITTLE_OVERLAP = 3
"""Below this Σq(1 − q) over the posterior probabilities q, the width of the bias interval does
not tell how fast it will shrink."""


class Outcome(NamedTuple):
    verdict: Verdict
    summary: list[str]
    """Why it is no pass. `claims.py` has the words for one."""
    simulations_needed: int | None = None
    """About how many simulations would settle an inconclusive audit, if any number would."""
    bounds: Mapping[str, BiasBound] = {}
    by_calibration: Sequence[str] = ()
    """The models whose bias exact draws could not bound."""


def bias_intervals(checks: Sequence[Check]) -> dict[str, Interval]:
    """Returns the bias of each model's log BF over the reference."""
    return {each.subject: each.interval for each in checks if each.name == "bias" and each.interval}


def decide(
    study: Study, checks: Sequence[Check], gate: Gate, spent: float = 1.0, *, is_early: bool = False
) -> Outcome:
    """Returns the outcome. If several looks could pass, `spent` is this one's share of alpha.

    If the look `is_early`, calibration has too little power to give a pass.
    """
    failures, biases = [check for check in checks if not check.passed], bias_intervals(checks)
    failed = int((~study.completed).sum())
    has_too_many = failed > gate.max_failed * len(study) + 1e-9
    too_many = (
        f"{failed:,} of {len(study):,} simulations failed, "
        f"more than the {gate.max_failed * 100:g}% that `gate.max_failed` allows."
    )
    # Failure that depends on the true model makes correct Bayes factors look miscalibrated.
    is_excused = bool(failures and failed) and _failure_depends_on_model(study)
    if is_excused and not has_too_many:
        is_excused = all(each.passed for each in all_checks(study.discounting_failures(), gate))
    if is_excused:
        failures = [check for check in failures if not FAMILIES[check.family].tests_simulations]
    if failures:
        names = listed(list(dict.fromkeys(FAMILIES[x.family].called(x) for x in failures)), 9)
        summary = [f"{len(failures):,} of {counted(len(checks), 'check')} failed: {names}."]
        summary += [
            f"The {describe_bias(model, study.design.models[0], bias)}."
            for model, bias in biases.items()
            if math.isfinite(bias.estimate) and (bias.low > 0 or bias.high < 0)
        ]
        if has_too_many:
            summary.append(too_many)
        return Outcome("fail", summary)
    if has_too_many:
        advice = "More simulations will not help until that is fixed."
        return Outcome("inconclusive", [too_many, advice])
    if is_excused:
        why = (
            f"Some checks failed, but so did {counted(failed, 'simulation')}, more under one true "
            "model than another, and that alone can explain it. Fix those first."
        )
        return Outcome("inconclusive", [why])
    if not biases:
        return Outcome("inconclusive", ["Too few simulations completed to test anything."])
    return _by_bounds(study, checks, gate, spent, is_early)


def given_premises(
    outcome: Outcome, premises: Sequence[Premise], doubts: Sequence[str] = ()
) -> Outcome:
    """No bound on the bias holds while a premise does not, so only a failure stands.

    `doubts` are about the Bayes factor of the user's own data.
    """
    if outcome.verdict == "fail":  # Its causes have the violated ones.
        premises = [each for each in premises if each.status != "violated"]
        doubts = ()
    if not (reasons := unique([reasons_against(premises), doubts])):
        return outcome
    if outcome.verdict == "pass" or (outcome.bounds and reasons_against(premises)):
        opening = "No check failed, but a pass also needs every premise established."
        return Outcome("inconclusive", [opening, *reasons], by_calibration=outcome.by_calibration)
    return outcome._replace(summary=[*outcome.summary, *reasons])


def integral_by_checks(
    study: Study, checks: Sequence[Check], outcome: Outcome, assumed: Collection[PremiseName]
) -> list[Premise]:
    """An audit's checks are its second route, so this premise follows their verdict."""
    wrong = {each.subject for each in checks if each.family == "evidence" and not each.passed}

    def grounds(model: str) -> tuple[PremiseStatus, str]:
        if outcome.verdict == "pass":
            return "established", "The audit's checks bound the error of the computation."
        if outcome.verdict == "fail" and model in wrong:
            return "violated", f"A direct check of the evidence of {model} failed."
        return "unknown", "The audit's checks did not bound the error of the computation."

    return [integral_premise(model, *grounds(model), assumed) for model in study.design.models]


def _by_bounds(
    study: Study, checks: Sequence[Check], gate: Gate, spent: float, is_early: bool
) -> Outcome:
    """Decides an audit in which no check has failed."""
    tolerance, alpha = gate.tolerance, gate.alpha * spent
    calibrated = bias_intervals(checks)
    if spent < 1:
        calibrated = {name: bias for name, (bias, _) in estimate_biases(study, alpha).items()}
    bounds, objections, growths, by_calibration = {}, [], [], []
    for model, name in enumerate(study.design.models[1:], 1):
        exact = bound_by_exact_draws(study, model, tolerance, alpha)
        if exact and _is_contradicted(exact, bias_intervals(checks)[name]):
            exact = None
        if not exact or reach(exact) > tolerance:
            by_calibration.append(name)
        rivals = [BiasBound(**vars(calibrated[name]), method="calibration"), *filter(None, [exact])]
        settled = [each for each in rivals[1 if is_early else 0 :] if reach(each) <= tolerance]
        best, noise = min(settled or rivals, key=reach), noise_of(study, model, tolerance, alpha)
        bounds[name] = best.model_copy(update={"noise": noise.most})
        if not settled:
            objections.append(f"A {describe_bound(study, name, best, tolerance)}")
            growth = _growth_needed(study, name, calibrated[name], tolerance)
            growths.append(min(growth, _growth_by_exact_draws(exact, tolerance)))
        if noise.objection:
            objections.append(noise.objection)
            growth = noise.growth or math.inf
            growths.append(growth if growth * len(study) <= limits.SIMULATIONS else math.nan)
    if is_early and any(_would_fail(each, spent) for each in checks):
        objections.append("A check would fail, were this the audit's only look.")
        growths.append(2)
    outcome = _inconclusive(study, objections, growths) if objections else Outcome("pass", [])
    return outcome._replace(bounds=bounds, by_calibration=by_calibration)


def _is_contradicted(exact: Interval, calibrated: Interval) -> bool:
    """Exact draws rest on more than calibration does, so where the two part, calibration counts."""
    return not (
        calibrated.low <= exact.estimate <= calibrated.high
        or exact.low <= calibrated.estimate <= exact.high
    )


def _would_fail(check: Check, spent: float) -> bool:
    family = FAMILIES[check.family]
    if not family.tests_simulations or family.tests[family.test_name(check)].confirmed_by:
        return False
    return check.p_value <= check.level / spent


def _failure_depends_on_model(study: Study) -> bool:
    """Tests by chi-square whether simulations fail more often under some true models."""
    known = study.true_model >= 0
    totals = np.bincount(study.true_model[known])
    failed = np.bincount(study.true_model[known], weights=~study.completed[known])[totals > 0]
    totals = totals[totals > 0]
    if totals.size < 2 or failed.sum() in (0, totals.sum()):
        return True
    rate = failed.sum() / totals.sum()
    statistic = np.sum((failed - rate * totals) ** 2 / (rate * (1 - rate) * totals))
    return bool(chdtrc(totals.size - 1, statistic) < 0.05)


def _inconclusive(study: Study, objections: list[str], growths: list[float]) -> Outcome:
    """`growths` holds the factor on the simulations that would lift each objection, or NaN."""
    summary = ["No check failed, but a pass also needs the error pinned down.", *objections]
    if np.isnan(growths).any():
        return Outcome("inconclusive", summary)
    needed = len(study) * max(growths)
    if needed > limits.SIMULATIONS:
        summary.append(
            "The data tell the models apart almost perfectly, so calibration says next to nothing "
            "of a bias. Audit smaller data sets."
        )
        return Outcome("inconclusive", summary)
    rounding = 10 ** max(1, int(math.log10(needed)) - 1)
    needed = math.ceil(needed / rounding) * rounding
    summary.append(f"About {needed:,} simulations in all would settle it.")
    return Outcome("inconclusive", summary, needed)


def _growth_by_exact_draws(bias: Interval | None, tolerance: float) -> float:
    if not bias or not abs(bias.estimate) < tolerance:
        return math.inf
    room = tolerance - abs(bias.estimate)
    return max(1.5, (1.2 * max(bias.high - bias.estimate, bias.estimate - bias.low) / room) ** 2)


def _growth_needed(study: Study, model: str, bias: Interval, tolerance: float) -> float:
    """Returns the factor by which the study must grow for a pass or a fail to be likely."""
    index = study.design.models.index(model)
    log_bf, is_model, _ = against_reference(study.impute_failures(), index)
    overlap = float(expit(log_bf) @ expit(-log_bf))
    if is_model.all() or not is_model.any():
        return max(10.0, 100 / len(study))
    half_width, size = (bias.high - bias.low) / 2, abs(bias.estimate)
    if overlap < _LITTLE_OVERLAP or not math.isfinite(half_width + size):
        return max(2.0, (4 / tolerance) ** 2 / max(overlap, 1e-300))
    # The factor of 1.5 on the width leaves room for the estimate to move.
    return max(1.5, (1.5 * half_width / max(tolerance - size, size)) ** 2)
