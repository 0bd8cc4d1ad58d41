"""The interval of a share, and the size at which a growing share reaches a target."""

import numpy as np
from scipy.special import betaincinv, logit

from bfcheck.base.arrays import Floats

_EDGE = 0.01
"""A few hundred simulations cannot tell a share nearer to 0 or 1 than this."""


def share_limits(count: int, unknown: int, total: int, level: float) -> tuple[float, float]:
    """Return Clopper and Pearson's interval, widened since each `unknown` case may count or not."""
    tail, most = (1 - level) / 2, count + unknown
    low = betaincinv(count, total - count + 1, tail) if count else 0.0
    high = betaincinv(most + 1, total - most, 1 - tail) if most < total else 1.0
    return float(low), float(high)


def size_reaching(sizes: Floats, shares: Floats, target: float) -> float | None:
    """Return the size from which the shares stay at the target or above, or None if they end below.

    Between two sizes, the log odds are taken as linear in the log of the size.
    """
    below = np.flatnonzero(~(shares >= target))
    if not below.size:
        return float(sizes[0])
    if (last := below[-1]) == sizes.size - 1:
        return None
    pair = slice(last, last + 2)
    odds = logit(np.nan_to_num(shares[pair]).clip(_EDGE, 1 - _EDGE))
    return float(np.exp(np.interp(logit(target), odds, np.log(sizes[pair]))))
