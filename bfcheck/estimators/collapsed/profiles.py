"""Follows the density along single parameters, far beyond where draws or chains would go."""

import math

import numpy as np
from scipy import sparse
from scipy.integrate import cumulative_trapezoid

from bfcheck.base.arrays import Floats, Ints
from bfcheck.estimators.collapsed.conditional import Conditional
from bfcheck.estimators.collapsed.proposal import CollapsedProposal
from bfcheck.stan.language.coordinates import element_of

_OUTWARD = np.geomspace(0.5, 3000, 60)
_OFFSETS = np.concatenate([-_OUTWARD[::-1], [0], _OUTWARD])
"""In posterior SDs of an effect, given all the others."""
_LEAST_RISE, _LOWEST_PEAK = 0.5, 40
"""A second peak counts even far below the first, since the hyperparameters may move to suit it."""
_ENDS = np.array([600.0, 700.0])
"""Logs near the end of what floating point can hold."""
_BESIDE, _FLAT, _MATTERS = 30, 1e-7, 0.03
_FIX = "Give it a prior with less mass near 0, such as a half-normal"
_INFINITE = f"its evidence is infinite, since the density of `{{}}` has no integral at 0. {_FIX}"
_TOO_SMALL = f"part of its evidence lies at values of `{{}}` too small for a computer. {_FIX}"


def has_effect_with_two_peaks(conditional: Conditional) -> bool:
    """Whether the likelihood of some effect has them, as it may where outliers agree.

    Effects that share no observation are moved together, and each one's slope is its own.
    """
    colours = _colours(conditional.model.effects.meetings)
    for colour in range(colours.max() + 1):
        steps = np.outer(_OFFSETS, conditional.spread * (is_moved := colours == colour))
        slopes = np.nan_to_num(conditional.slopes_at_centre(conditional.mean + steps)[:, is_moved])
        heights = _from_the_middle(slopes.clip(-1e100, 1e100) * conditional.spread[is_moved])
        before, after = np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1]
        lower = np.minimum(before, after)
        if ((lower > heights + _LEAST_RISE) & (lower > heights.max(axis=0) - _LOWEST_PEAK)).any():
            return True
    return False


def _from_the_middle(slopes: Floats) -> Floats:
    """Integrates outwards, so that huge slopes at the ends cost no precision within."""
    down, up = (
        cumulative_trapezoid(slopes[rows], _OFFSETS[rows], axis=0, initial=0)
        for rows in (slice(_OUTWARD.size, None, -1), slice(_OUTWARD.size, None))
    )
    return np.vstack([down[:0:-1], up])


def _colours(meetings: sparse.csr_array) -> Ints:
    colours = np.full(meetings.shape[0], -1)
    for at, others in enumerate(np.split(meetings.indices, meetings.indptr[1:-1])):
        colours[at] = np.setdiff1d(np.arange(others.size + 1), colours[others])[0]
    return colours


def why_tails_are_lost(proposal: CollapsedProposal, rng: np.random.Generator) -> list[str]:
    """Returns a warning for each scale with mass at values too near 0 for a computer to hold."""
    model, conditional, found = proposal.model, proposal.conditional, []
    draws = proposal.copula.draw(_BESIDE, rng)
    highest = conditional.log_marginal(draws).max()
    for at in np.flatnonzero(model.is_log):
        moved = np.tile(draws, (_ENDS.size, 1, 1))
        moved[:, :, at] = -_ENDS[:, np.newaxis]
        near, far = conditional.log_marginal(np.concatenate(moved)).reshape(2, -1).max(axis=1)
        if not np.isfinite(near + far):
            continue
        name, slope = element_of(model.names[at]), (near - far) / np.ptp(_ENDS)
        if slope < _FLAT:
            found.append(_INFINITE.format(name))
        elif far - highest - math.log(slope) > math.log(_MATTERS):
            found.append(_TOO_SMALL.format(name))
    return found
