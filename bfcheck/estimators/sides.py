"""Adds up the fits of the two sides of a hypothesis that leaves an interval out."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp, softmax

from bfcheck.base.arrays import Floats, Variables
from bfcheck.records.evidence import CrossCheck, Evidence

_NEGLIGIBLE = 1e-4
"""What is wrong with a side that has less of the evidence cannot matter."""


def shares_of(sides: Sequence[Evidence]) -> Floats:
    estimates = np.array([each.estimate for each in sides])
    return (
        softmax(estimates) if np.isfinite(estimates.max()) else np.full(len(sides), 1 / len(sides))
    )


def summed_evidence(sides: Sequence[Evidence]) -> Evidence:
    """It has the diagnostics of the larger side, and the warnings of both."""
    shares = shares_of(sides)
    largest = sides[int(shares.argmax())]
    counting = [x for x, share in zip(sides, shares, strict=True) if share > _NEGLIGIBLE]
    others = (why for each in counting if each is not largest for why in each.warnings)
    estimate = float(logsumexp([each.estimate for each in sides]))
    missed = [each.log_missed_mass for each in sides if each.log_missed_mass is not None]
    fields = {
        "estimate": estimate,
        "mcse": float(np.linalg.norm(shares * [each.mcse or 0 for each in sides])),
        "own_warnings": [*largest.own_warnings, *others],
        "cross_check": _cross_check(counting, largest),
        "exact_draw": next((each.exact_draw for each in sides if each.exact_draw), None),
        "log_missed_mass": float(logsumexp(missed)) if missed else None,
    }
    return largest.model_copy(update=fields)


def _cross_check(sides: Sequence[Evidence], largest: Evidence) -> CrossCheck | None:
    for check in (each.cross_check for each in sides):
        if not check or check.outcome != "agrees":
            return check
    check = largest.cross_check
    if not check or check.estimate is None:
        return check
    seconds = [(x.cross_check and x.cross_check.estimate) or x.estimate for x in sides]
    return check.model_copy(update={"estimate": float(logsumexp(seconds))})


def mixed_draws(sides: Sequence[Variables], shares: Floats, rng: np.random.Generator) -> Variables:
    """Takes each draw from one side, as often as that side's share of the evidence says."""
    names = [name for name in sides[0] if all(name in each for each in sides)]
    count = min((len(each[name]) for each in sides for name in names), default=0)
    chosen = rng.choice(len(sides), count, p=shares)
    return {
        x: np.array([each[x][:count] for each in sides])[chosen, np.arange(count)] for x in names
    }
