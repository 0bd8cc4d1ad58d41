"""Bounds and tests for the errors of computed evidences, from one measurement in each simulation.

A rare miss is what matters, and a small sample's SD cannot show one. So all of them rest on
Gaffke's bound, which allows for one more value that is as bad as can be.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from bfcheck.base.arrays import Floats
from bfcheck.stats.means import p_value_of_negative_mean, upper_limit


class Limits(NamedTuple):
    estimate: float
    low: float
    high: float

    def __neg__(self) -> "Limits":
        return Limits(-self.estimate, -self.high, -self.low)


def limits_of_sum(parts: Sequence[Limits]) -> Limits:
    """Adds independent estimates, and the distances to their limits in squares (Newcombe, 1998)."""
    estimate = sum(each.estimate for each in parts)
    if not math.isfinite(estimate):
        return Limits(estimate, -math.inf, math.inf)
    below = math.hypot(*(each.estimate - each.low for each in parts))
    above = math.hypot(*(each.high - each.estimate for each in parts))
    return Limits(estimate, estimate - below, estimate + above)


def limits_of_mean(values: Floats, least: float, most: float, tail: float) -> Limits:
    """Returns the mean of values within a range. A NaN counts as the worst value for each limit."""
    known = ~np.isnan(values)
    low = -upper_limit(-np.where(known, values, least), -least, tail)
    high = upper_limit(np.where(known, values, most), most, tail)
    return Limits(float(values[known].mean()) if known.any() else (least + most) / 2, low, high)


def log_mean_ratio(ratios: Floats, cap: float, tail: float) -> Limits:
    """Returns the log of the mean. An unseen ratio is taken to be at most `cap`, or the largest."""
    most = max(cap, float(np.nanmax(ratios)))
    estimate, low, high = limits_of_mean(ratios, 0, most, tail)
    if most > cap:  # One huge ratio must not lift the lower limit.
        low = limits_of_mean(np.minimum(ratios, cap), 0, cap, tail).low
    return Limits(*(math.log(each) if each > 0 else -math.inf for each in (estimate, low, high)))


def p_value_of_ratios(from_chain: Floats, from_proposal: Floats, margin: float) -> float:
    """Tests that the log of the expected `from_chain` over `from_proposal` is within ±`margin`.

    Their differences are bounded even where the proposal is poor, as their ratios are not.
    """
    lowest, highest = from_proposal * math.exp(-margin), from_proposal * math.exp(margin)
    too_low = p_value_of_negative_mean(
        np.nan_to_num(from_chain - lowest, nan=1), 1 - np.nanmin(lowest)
    )
    most = float(np.nanmax(highest))
    too_high = p_value_of_negative_mean(np.nan_to_num(highest - from_chain, nan=most), most)
    return min(1.0, 2 * min(too_low, too_high))


def p_value_of_mean(values: Floats, margin: float, most: float) -> float:
    """Tests that the mean of the values, drawn in to ±`most`, is within ±`margin`."""
    values = values.clip(-most, most)
    tails = [p_value_of_negative_mean(margin - side * values, margin + most) for side in (1, -1)]
    return min(1.0, 2 * min(tails))


def losses(errors: Floats, limit: float) -> Floats:
    """Returns the squared errors in units of `limit`, up to 1, so that their mean has a bound."""
    return np.minimum(np.abs(errors) / limit, 1) ** 2


def loss_of_noise(sd: float) -> float:
    """Returns the mean of `losses` for normal errors whose SD is this many times the limit."""
    if sd < 1e-9:
        return 0.0
    edge = 1 / sd / math.sqrt(2)
    inside = math.erf(edge) - 2 * edge * math.exp(-(edge**2)) / math.sqrt(math.pi)
    return sd**2 * inside + math.erfc(edge)


def noise_of_loss(loss: float) -> float:
    """The inverse of `loss_of_noise`."""
    if loss >= loss_of_noise(100):
        return math.inf
    return brentq(lambda sd: loss_of_noise(sd) - loss, 0, 100) if loss > 0 else 0.0
