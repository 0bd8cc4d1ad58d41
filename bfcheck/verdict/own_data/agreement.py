"""Compares another method's log Bayes factor of one data set with that of `bf`."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtr

from bfcheck.inputs.schema import EstimatorKeys
from bfcheck.records.lint import Measured
from bfcheck.verdict.own_data.standard import ERRORS, MARGIN

MOST_RUNS = 12
_FARTHEST = 1e100


class Agreement(NamedTuple):
    status: Literal["agrees", "differs", "unsettled"]
    gap: float
    """The mean of the method's values, less the standard."""
    p_value: float


def margin_for(options: EstimatorKeys, tolerance: float) -> float:
    """A trained estimator is always an approximation, so it gets the whole tolerance."""
    return tolerance if options.is_trained else min(MARGIN, tolerance)


def is_off(runs: Sequence[Measured], standard: Measured, margin: float) -> bool:
    """Whether more runs are needed, to tell noise from a real difference."""
    return not all(abs(each.estimate - standard.estimate) <= margin for each in runs)


def agreement(
    runs: Sequence[Measured], standard: Measured, margin: float, tolerance: float, level: float
) -> Agreement:
    """`runs` are by the method, with other random numbers each. The first is the one shown."""
    gaps = np.clip([each.estimate - standard.estimate for each in runs], -_FARTHEST, _FARTHEST)
    gap, fixed_error = float(gaps.mean()), standard.mcse or 0.0
    # Their spread shows the noise that a method does not report.
    own_error = float(gaps.std(ddof=1)) / math.sqrt(gaps.size) if runs[1:] else runs[0].mcse or 0
    error = max(math.hypot(own_error, fixed_error), 1e-9)
    freedom = math.inf
    if runs[1:] and own_error > 1e-9:
        freedom = (gaps.size - 1) * (error / own_error) ** 4
    p_value = min(1.0, 2 * float(stdtr(freedom, (margin - abs(gap)) / error)))
    if p_value <= level:
        return Agreement("differs", gap, p_value)
    size = max(abs(gaps[0]), math.sqrt(np.mean(gaps**2)))
    is_bounded = size + ERRORS * fixed_error < tolerance
    return Agreement("agrees" if is_bounded else "unsettled", gap, p_value)
