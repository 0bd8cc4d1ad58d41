"""Stopping an audit early, without raising its false-alarm rate.

A look is an interim analysis. It tests the first so many simulations by index, so that no result
depends on which worker finished first.
"""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from bfcheck.inputs.schema import Gate
from bfcheck.records.lint import LintResult
from bfcheck.records.result import Check
from bfcheck.records.study import Study
from bfcheck.verdict.outcome import Outcome, decide
from bfcheck.verdict.shares import all_checks

_FIRST_FAST_LOOK = 50
_EARLY_LOOKS, _EARLY_SHARE = (48, 64, 100), 0.25
_FIRST_FULL_LOOK = 200


class Look(NamedTuple):
    size: int
    """The number of simulations that it tests."""
    spent: float
    """Its share of the false-alarm rate."""
    stops: Literal["on failure", "on failure or exact draws", "when settled"] = "when settled"


def plan_looks(simulations: int, *, auto: bool, fail_fast: bool) -> list[Look]:
    """Returns the looks of an audit of at most this many simulations."""
    if auto:
        early = [size for size in _EARLY_LOOKS if size < simulations]
        full = [*_doubling(_FIRST_FULL_LOOK, simulations), simulations]
        left = 1 - (_EARLY_SHARE if early else 0)
        return [
            *(Look(size, _EARLY_SHARE / len(early), "on failure or exact draws") for size in early),
            *(Look(size, left / len(full)) for size in full),
        ]
    # A run of fixed size keeps half of the rate for its last look.
    sizes = _doubling(_FIRST_FAST_LOOK, simulations) if fail_fast else []
    early_looks = [Look(size, 0.5 / len(sizes), "on failure") for size in sizes]
    return [*early_looks, Look(simulations, 0.5 if sizes else 1.0)]


def _doubling(first: int, limit: int) -> list[int]:
    return [first << times for times in range(limit.bit_length()) if first << times < limit]


def take_looks(
    looks: Sequence[Look],
    study_of_first: Callable[[int], Study],
    gate: Gate,
    *,
    auto: bool,
    lint: LintResult | None = None,
    resamples: int | None = None,
    settled: Sequence[Check] = (),
) -> tuple[Study, list[Check], Outcome]:
    """Returns the study, checks and outcome of the look that ends the audit.

    `study_of_first(n)` gives the study of the first n simulations, running them if need be.
    """
    for look in looks:
        study = study_of_first(look.size)
        checks = all_checks(study, gate, lint, look.spent, resamples, settled)
        is_early = look.stops != "when settled"
        outcome = decide(study, checks, gate, look.spent if auto else 1.0, is_early=is_early)
        has_passed = outcome.verdict == "pass" and look.stops != "on failure"
        # More simulations do not help without `simulations_needed`, or if a premise is unknown.
        could_pass = outcome.simulations_needed and (not lint or lint.verdict == "pass")
        if outcome.verdict == "fail" or has_passed or not (is_early or could_pass):
            break
    return study, checks, outcome
