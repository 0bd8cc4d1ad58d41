"""Stopping an audit early, without raising its false-alarm rate.

A look is an interim analysis. It tests the first so many simulations by index, so that no result
depends on which worker finished first.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from bfcheck.records.lint import LintResult
from bfcheck.records.result import Check
from bfcheck.records.study import Study
from bfcheck.spec.schema import Gate
from bfcheck.verdict.outcome import Outcome, decide
from bfcheck.verdict.shares import all_checks

_FIRST_FAST_LOOK = 50
_FIRST_AUTO_LOOK = 200


class Look(NamedTuple):
    size: int
    """The number of simulations that it tests."""
    spent: float
    """Its share of the false-alarm rate."""
    may_pass: bool
    """Whether a pass here ends the audit. A failure always does."""


def plan_looks(simulations: int, *, auto: bool, fail_fast: bool) -> list[Look]:
    """Returns the looks of an audit of at most this many simulations. Their sizes double."""
    sizes, size = [], _FIRST_FAST_LOOK if fail_fast else _FIRST_AUTO_LOOK
    while (auto or fail_fast) and size < simulations:
        sizes.append(size)
        size *= 2
    # A run of fixed size keeps half of the rate for its last look. `auto` shares it equally.
    last = 1 / (len(sizes) + 1) if auto or not sizes else 0.5
    early = [
        Look(size, (1 - last) / len(sizes), auto and size >= _FIRST_AUTO_LOOK) for size in sizes
    ]
    return [*early, Look(simulations, last, True)]


def take_looks(
    looks: Sequence[Look],
    study_of_first: Callable[[int], Study],
    gate: Gate,
    *,
    auto: bool,
    lint: LintResult | None = None,
    resamples: int | None = None,
) -> tuple[Study, list[Check], Outcome]:
    """Returns the study, checks and outcome of the look that ends the audit.

    `study_of_first(n)` gives the study of the first n simulations, running them if need be.
    """
    for look in looks:
        study = study_of_first(look.size)
        checks = all_checks(study, gate, lint, look.spent, resamples)
        outcome = decide(study, checks, gate, look.spent if auto else 1.0)
        # Without `simulations_needed`, the audit has passed or more simulations would not help.
        if outcome.verdict == "fail" or (look.may_pass and not outcome.simulations_needed):
            break
    return study, checks, outcome
