"""Pass, fail or inconclusive, and the reason in plain words."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, expit

from bfcheck import limits
from bfcheck.checks.dap import bias_checks, pair
from bfcheck.records.result import Check, Interval, Verdict
from bfcheck.records.study import Study
from bfcheck.spec.schema import Gate
from bfcheck.text import counted, listed
from bfcheck.verdict.budget import decided_checks

_FAMILY_NAMES = {"dap": "DAP"}
_LITTLE_OVERLAP = 3
"""Σq(1 − q) under which the bias interval says nothing of how it will shrink."""


class Outcome(NamedTuple):
    verdict: Verdict
    summary: list[str]
    simulations_needed: int | None = None


def decide(study: Study, checks: Sequence[Check], gate: Gate, spent: float = 1.0) -> Outcome:
    """`spent` is this look's share of the error rate where several looks could pass."""
    failures = [check for check in checks if not check.passed]
    failed = int((~study.completed).sum())
    has_too_many = failed > gate.max_failed * len(study) + 1e-9
    # Failure that depends on the true model makes correct Bayes factors look miscalibrated.
    is_excused = (
        bool(failures and failed)
        and _failure_depends_on_model(study)
        and (
            has_too_many
            or all(each.passed for each in decided_checks(study.discounting_failures(), gate.alpha))
        )
    )
    if is_excused:
        failures = [check for check in failures if check.family == "density"]
    biases = [check for check in checks if check.name == "bias"]
    too_many = (
        f"{failed:,} of {len(study):,} simulations failed, "
        f"more than the {gate.max_failed * 100:g}% that `gate.max_failed` allows."
    )
    if failures:
        families = list(
            dict.fromkeys(_FAMILY_NAMES.get(each.family, each.family) for each in failures)
        )
        summary = [
            f"{len(failures):,} of {counted(len(checks), 'check')} failed: {listed(families)}."
        ]
        summary += [
            describe_bias(study, check) for check in biases if _excludes_zero(check.interval)
        ]
        return Outcome("fail", summary + [too_many] * has_too_many)
    if has_too_many:
        return Outcome(
            "inconclusive", [too_many, "More simulations will not help until that is fixed."]
        )
    if is_excused:
        why = (
            f"Some checks failed, but so did {counted(failed, 'simulation')}, more under one true "
            "model than another, and that alone can explain it. Fix those first."
        )
        return Outcome("inconclusive", [why])
    if not biases:
        return Outcome("inconclusive", ["Too few simulations completed to test anything."])
    deciding = biases if spent == 1 else bias_checks(study, gate.alpha * spent)
    if open_ones := [check for check in deciding if not _is_inside(check.interval, gate.tolerance)]:
        return _undecided(study, open_ones, gate.tolerance)
    summary = [
        f"All {counted(len(checks), 'check')} passed, at a false-alarm rate of "
        f"{gate.alpha * 100:g}% for them all."
    ]
    return Outcome(
        "pass",
        summary + [_describe_bounds(study, check, gate.tolerance, "inside") for check in biases],
    )


def _failure_depends_on_model(study: Study) -> bool:
    known = study.true_model >= 0
    totals = np.bincount(study.true_model[known])
    failed = np.bincount(study.true_model[known], weights=~study.completed[known])[totals > 0]
    totals = totals[totals > 0]
    if totals.size < 2 or failed.sum() in (0, totals.sum()):
        return True
    rate = failed.sum() / totals.sum()
    statistic = np.sum((failed - rate * totals) ** 2 / (rate * (1 - rate) * totals))
    return bool(chdtrc(totals.size - 1, statistic) < 0.05)


def _excludes_zero(interval: Interval | None) -> bool:
    return (
        interval is not None
        and math.isfinite(interval.estimate)
        and (interval.low > 0 or interval.high < 0)
    )


def _is_inside(interval: Interval | None, tolerance: float) -> bool:
    return interval is not None and -tolerance <= interval.low and interval.high <= tolerance


def describe_bias(study: Study, check: Check) -> str:
    assert check.interval
    bias = check.interval
    sign = 1 if bias.estimate > 0 else -1
    near, far = sorted((sign * bias.low, sign * bias.high))
    return (
        f"The log BF of {check.subject} over {study.design.models[0]} is too "
        f"{'high' if sign > 0 else 'low'} by {abs(bias.estimate):.2f} ({near:.2f} to {far:.2f})."
    )


def _describe_bounds(study: Study, check: Check, tolerance: float, relation: str) -> str:
    assert check.interval
    return (
        f"Any bias in the log BF of {check.subject} over {study.design.models[0]} lies between "
        f"{check.interval.low:.2f} and {check.interval.high:.2f}, {relation} the tolerance of "
        f"±{tolerance:.2f}."
    )


def _undecided(study: Study, open_ones: Sequence[Check], tolerance: float) -> Outcome:
    summary = ["No check failed, but a pass also needs the bias pinned down."]
    summary += [_describe_bounds(study, check, tolerance, "not inside") for check in open_ones]
    needed = max(_growth_needed(study, check, tolerance) for check in open_ones) * len(study)
    if needed > limits.SIMULATIONS:
        summary.append(
            "The data tell the models apart almost perfectly, so simulations say next to nothing "
            "of a bias. Audit smaller data sets."
        )
        return Outcome("inconclusive", summary)
    rounding = 10 ** max(1, int(math.log10(needed)) - 1)
    needed = math.ceil(needed / rounding) * rounding
    return Outcome(
        "inconclusive", [*summary, f"About {needed:,} simulations in all would settle it."], needed
    )


def _growth_needed(study: Study, check: Check, tolerance: float) -> float:
    """The factor by which the study must grow for a pass or a fail to be likely."""
    assert check.interval
    log_bf, is_model, _ = pair(study.revealing_failures(), study.design.models.index(check.subject))
    overlap = float(expit(log_bf) @ expit(-log_bf))
    if is_model.all() or not is_model.any():
        return max(10.0, 100 / len(study))
    reach, size = (check.interval.high - check.interval.low) / 2, abs(check.interval.estimate)
    if overlap < _LITTLE_OVERLAP or not math.isfinite(reach + size):
        return max(2.0, (4 / tolerance) ** 2 / max(overlap, 1e-300))
    # Half as much again leaves room for the estimate to move.
    return max(1.5, (1.5 * reach / max(tolerance - size, size)) ** 2)
