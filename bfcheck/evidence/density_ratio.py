"""The Savage–Dickey ratio as brms's `hypothesis()` has it, from two kernel density estimates."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import fftconvolve

from bfcheck.base.arrays import Floats

_GRID, _MARGIN = 4096, 4
"""R's `density()` bins the draws on so many points, which reach so many bandwidths further."""
_ROUNDING = 1e-16
"""Below this share of its peak, R's estimate is rounding error or 0."""


def log_density_ratio(posterior: Floats, prior: Floats) -> float:
    """Returns the log of the posterior's density at 0 over the prior's."""
    return float(np.log(_density_at_zero(posterior) / _density_at_zero(prior)))


def _density_at_zero(draws: Floats) -> float:
    spread, bandwidth = draws.std(ddof=1), _bandwidth(draws)
    first = -spread / 4 if draws.min() > 0 else draws.min()
    last = spread / 4 if draws.max() < 0 else draws.max()
    grid, step = np.linspace(
        first - _MARGIN * bandwidth, last + _MARGIN * bandwidth, _GRID, retstep=True
    )
    # Each draw is shared between its two nearest points.
    shares, below = np.modf((draws - grid[0]) / step)
    weights = np.bincount(below.astype(int), 1 - shares, _GRID + 1)
    weights += np.bincount(below.astype(int) + 1, shares, _GRID + 1)
    distances = np.arange(1 - _GRID, _GRID) * step / bandwidth
    kernel = np.exp(-(distances**2) / 2) / (bandwidth * np.sqrt(2 * np.pi))
    density = fftconvolve(kernel, weights[:_GRID] / draws.size, "valid").clip(0)
    points = np.linspace(first, last, _GRID)
    at_zero = float(CubicSpline(points, np.interp(points, grid, density))(0))
    return max(at_zero, _ROUNDING * float(density.max()))


def _bandwidth(draws: Floats) -> float:
    """Silverman's rule, which is R's default."""
    spread, quartiles = draws.std(ddof=1), np.quantile(draws, [0.25, 0.75])
    return float(0.9 * (min(spread, np.ptp(quartiles) / 1.34) or spread or 1) * draws.size**-0.2)


def usual_log_ratios(
    posterior: Floats, prior: Floats, rng: np.random.Generator, runs: int = 40
) -> tuple[float, float]:
    """Returns the lowest and highest result that brms's 4,000 draws would give in many runs.

    Resampling shows its noise in the bulk of the posterior, and normal draws that in a tail.
    """
    samples = [rng.choice(posterior, 4000) for _ in range(runs)]
    samples += [rng.normal(posterior.mean(), posterior.std(), 4000) for _ in range(runs)]
    ratios = [log_density_ratio(each, rng.choice(prior, 4000)) for each in samples]
    is_rounding = any(_density_at_zero(x) < 1e3 * _ROUNDING / x.std() for x in samples)
    return -np.inf if is_rounding else min(ratios), max(ratios)
