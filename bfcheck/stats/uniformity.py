"""The gamma test of uniform ranks, from Säilynoja, Bürkner and Vehtari (2022).

At each point of the ranks' empirical CDF (ECDF), the count of smaller ranks is binomial. Gamma is
twice the smallest of those binomial tail probabilities. `size` is always the number of ranks.
"""

from functools import lru_cache

import numpy as np
from scipy.special import bdtr, bdtrc, gammaln

from bfcheck.base.arrays import Floats, Ints

BINS = 100
_EDGES = np.arange(1, BINS) / BINS
_SMALLEST_EXACT = 1e-11
"""For a smaller gamma the exact p-value is lost to rounding, so Bonferroni's bound is used."""


def ecdf_counts(uniforms: Floats) -> Ints:
    """Count the values that lie below each of the 99 inner edges of 100 equal bins."""
    bins = np.minimum((uniforms * BINS).astype(int), BINS - 1)
    return np.bincount(bins, minlength=BINS).cumsum()[:-1]


def gamma_statistic(counts: Ints, size: int) -> float:
    """Return gamma for the counts that `ecdf_counts` gives."""
    return float(2 * _tail(counts, size, _EDGES).min())


@lru_cache(maxsize=200_000)
def gamma_p_value(gamma: float, size: int) -> float:
    """Return the chance that uniform values give this gamma or a smaller one."""
    if gamma < _SMALLEST_EXACT:
        return (BINS - 1) * gamma
    lows, highs = band(gamma, size)
    if (lows > highs).any():
        return 1.0
    # Bin counts are independent Poisson variables, given that they sum to the size.
    rate = size / BINS
    steps = _poisson(np.arange(int(rate + 12 * np.sqrt(rate) + 25)), rate)
    inside, start = np.ones(1), 0
    for low, high in zip([*lows.tolist(), size], [*highs.tolist(), size], strict=True):
        inside = np.convolve(inside, steps)[max(low - start, 0) : high - start + 1]
        start = max(low, start)
        if not inside.size:
            return 1.0
    escaped = 1 - inside[0] / _poisson(np.array(size), size)
    return float(np.clip(escaped, gamma / 2, min(1.0, (BINS - 1) * gamma)))


def band(gamma: float, size: int) -> tuple[Ints, Ints]:
    """Return the least and greatest count at each bin edge that keep the statistic above gamma."""
    counts, tails = _tail_table(size)
    allowed = 2 * tails > gamma * (1 + 1e-9)
    lows = np.where(allowed, counts, size + 1).min(axis=1)
    highs = np.where(allowed, counts, -1).max(axis=1)
    return lows, highs


@lru_cache(maxsize=1024)
def gamma_limit(alpha: float, size: int) -> float:
    """Return the gamma whose band contains the ECDF of uniform ranks with probability 1 − alpha."""
    low, high = alpha / BINS, 1.0
    for _ in range(16):
        middle = float(np.sqrt(low * high))
        low, high = (middle, high) if gamma_p_value(middle, size) <= alpha else (low, middle)
    return low


@lru_cache(maxsize=64)
def _tail_table(size: int) -> tuple[Ints, Floats]:
    """Return the plausible counts at each bin edge, and their tail probabilities."""
    reach = int(3.6 * np.sqrt(size)) + 12
    centres = np.round(size * _EDGES).astype(int)[:, None]
    counts = (centres + np.arange(-reach, reach + 1)).clip(0, size)
    return counts, _tail(counts, size, _EDGES[:, None])


def _tail(counts: Ints, size: int, edges: Floats) -> Floats:
    return np.minimum(bdtr(counts, size, edges), bdtrc(counts - 1, size, edges))


def _poisson(counts: Ints, rate: float) -> Floats:
    return np.exp(counts * np.log(rate) - rate - gammaln(counts + 1))
