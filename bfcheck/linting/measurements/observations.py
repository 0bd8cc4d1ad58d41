"""Measures which observations a likelihood explains, and how often it counts each."""

from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Floats, Ints
from bfcheck.linting.measurements.outcome_density import OutcomeDensity, Testbed
from bfcheck.stan.rewrites import skeleton as stand_ins
from bfcheck.stan.rewrites.skeleton import MARK, skeleton

_PRECISION = 1e-9
_LARGEST_STEP = 1000


class Uses(NamedTuple):
    slopes: Floats
    """How fast the densities' variates change with each observation, as [point, element]."""
    by_hand: Bools
    """The observations that move the likelihood, but are no variate of one of Stan's densities."""

    @property
    def is_used(self) -> Bools:
        return np.asarray((np.abs(self.slopes) > 0).any(axis=0) | self.by_hand)


def measure_uses(testbed: Testbed) -> Uses:
    """Measures with stand-ins, in which a lag does not count and a uniform density does."""
    likelihood, row = testbed.factorisation.likelihood, testbed.row
    marked, rest = (
        OutcomeDensity(testbed, skeleton(testbed.factorisation, each))
        for each in (stand_ins.marked, stand_ins.nothing)
    )
    uses = Uses(np.zeros((len(testbed.points), row.size)), np.zeros(row.size, bool))
    waiting = np.flatnonzero(np.isfinite(row))
    if marked.is_quick and rest.is_quick:
        other = rest.gradient(row)
        slopes = marked.gradient(row) - other
        uses.slopes[:] = np.where(np.abs(slopes) > _PRECISION * np.abs(other), slopes, 0)
        has_slope = (other != 0).any(axis=0)
        if not likelihood.branches_on_outcome:
            # An observation may lie just where its density is level, as 0.5 does in a beta(2, 2).
            has_slope |= (np.abs(rest.gradient(row - 1e-6 * (np.abs(row) + 1e-3))) > 0).any(axis=0)
        uses.by_hand[:] = has_slope & ~uses.is_used
        # A gradient does not see `if (y[n] == 0)`, nor an integer that only picks a value.
        is_tested = likelihood.branches_on_outcome or testbed.is_integer.any()
        waiting = waiting[~uses.is_used[waiting] & is_tested]
    sizes = np.where(testbed.is_integer, 1, 1e-8 * np.maximum(np.abs(np.nan_to_num(row)), 1e-3))
    steps = np.floor(np.random.default_rng(0).uniform(1, _LARGEST_STEP, row.size)) * sizes
    _measure_by_steps(marked, rest, waiting, steps, uses)
    # After `if (y[n] == 1) ... else`, only a step to 1 shows that a 0 counts.
    integers = row[testbed.is_integer]
    for other_value in (
        {0, 1, integers.min(), integers.max()}
        if integers.size and likelihood.branches_on_outcome
        else ()
    ):
        waiting = np.flatnonzero(testbed.is_integer & ~uses.is_used & (row != other_value))
        _measure_by_steps(marked, rest, waiting, other_value - row, uses)
    if not likelihood.steps:
        # In a mixture with a branch that has no density, an observation counts in part.
        uses.by_hand[np.ptp(uses.slopes, axis=0) > 1e-6] = True
    return uses


def _measure_by_steps(
    marked: OutcomeDensity, rest: OutcomeDensity, elements: Ints, steps: Floats, uses: Uses
) -> None:
    """Moves whole groups of observations at once, and halves a group that is not all alike."""
    testbed = marked.testbed
    row = testbed.row
    pending = [elements] if elements.size else []
    while pending:
        group = pending.pop()
        moved = row.copy()
        moved[group] += steps[group]
        change = marked.at(moved) - marked.observed
        tolerance = _PRECISION * np.abs(steps[group]).sum() + 1e-13 * np.abs(marked.observed).max()
        # A placeholder that is skipped for its value joins the sum once it has another.
        if _near(change, 0, tolerance) or _near(change, (moved[group] + MARK).sum(), tolerance):
            continue
        if _near(change, steps[group].sum(), tolerance):
            uses.slopes[:, group] = 1
        elif group.size > 1:
            pending += np.array_split(group, 2)
        elif np.isfinite(
            slope := (change - rest.at(moved) + rest.observed) / steps[group]
        ).all() and (
            _is_a_multiple(slope) if testbed.is_integer[group] else not _near(slope, 0, 1e-6)
        ):
            uses.slopes[:, group] = slope[:, np.newaxis]
        else:
            uses.by_hand[group] = True


def _near(values: Floats, target: float, tolerance: float) -> bool:
    return bool((np.abs(values - target) <= tolerance).all())


def _is_a_multiple(slope: Floats) -> bool:
    """Whether the observation is counted some number of times, and did not change branches."""
    return (times := round(slope[0], 3)) != 0 and _near(slope, times, 1e-8)
