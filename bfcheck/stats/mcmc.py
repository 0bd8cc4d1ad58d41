"""R-hat and effective sample size, after Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).

arviz-stats computes the same one parameter at a time, which costs a seventh of a short NUTS run
and a second to import. These functions take all parameters at once, and are tested against it.
"""

from functools import lru_cache

import numpy as np
from scipy import fft
from scipy.special import ndtri

from bfcheck.base.arrays import Floats

_VALUES_AT_ONCE = 500_000


def convergence(draws: Floats) -> tuple[float, float, float]:
    """Return the largest R-hat, the smallest bulk ESS and the smallest ESS of the folded draws.

    `draws` has shape (chains, draws, parameters). Folded draws are distances from the median, so
    their ESS shows how well the posterior's spread is estimated.
    """
    step = max(1, _VALUES_AT_ONCE // draws[:, :, 0].size)
    parts = [_convergence(draws[:, :, at : at + step]) for at in range(0, draws.shape[2], step)]
    rhats, bulk, folded = zip(*parts, strict=True)
    return max(rhats), min(bulk), min(folded)


def _convergence(draws: Floats) -> tuple[float, float, float]:
    split = _split_chains(np.ascontiguousarray(np.moveaxis(draws, 2, 0)))
    if (np.ptp(split, axis=2) == 0).any():
        return np.inf, 1.0, 1.0  # A chain that never moved.
    flat = split.reshape(len(split), -1)
    scores = _normal_scores(flat.shape[1])
    bulk = np.empty(flat.shape, scores.dtype)
    for row, order in zip(bulk, np.argsort(flat, axis=1), strict=True):
        row[order] = scores
    # Folding the normal scores, not the draws, saves a second sort.
    folded = np.abs(bulk)
    rhat, ess = _rhat_and_ess(np.concatenate([bulk, folded]).reshape(-1, *split.shape[1:]))
    return float(rhat.max()), float(ess[: len(flat)].min()), float(ess[len(flat) :].min())


@lru_cache(maxsize=2)
def _normal_scores(count: int) -> Floats:
    """Return the normal quantiles of `count` ranks, in single precision to halve the FFT's cost."""
    return ndtri((np.arange(1, count + 1) - 0.375) / (count + 0.25)).astype(np.float32)


def effective_size(values: Floats) -> float:
    """Return the effective sample size of the mean of `values`, of shape (chains, draws)."""
    if np.ptp(values) == 0 or values.shape[1] < 4:
        return float(values.size)
    return float(_rhat_and_ess(_split_chains(values[np.newaxis]))[1][0])


def _split_chains(series: Floats) -> Floats:
    half = series.shape[2] // 2
    return np.concatenate([series[:, :, :half], series[:, :, -half:]], axis=1)


def _rhat_and_ess(series: Floats) -> tuple[Floats, Floats]:
    """Return each parameter's R-hat and ESS, for `series` of shape (parameters, chains, draws)."""
    _, chains, draws = series.shape
    means = series.mean(axis=2, keepdims=True)
    padded = fft.next_fast_len(draws + draws // 2 + 1, real=True)
    spectrum = fft.rfft(series - means, padded, axis=2)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    lags = min(draws, padded - draws) // 2 * 2
    autocovariance = fft.irfft(power, padded, axis=1)[:, :lags] / draws
    within = np.maximum(autocovariance[:, :1] * draws / (draws - 1), np.finfo(power.dtype).tiny)
    pooled = autocovariance[:, :1] + means.var(axis=1, ddof=1)
    correlation = 1 - (within - autocovariance) / pooled
    correlation[:, 0] = 1
    # Geyer's initial monotone sequence.
    pairs = np.minimum.accumulate(correlation[:, ::2] + correlation[:, 1::2], axis=1)
    tau = np.maximum(2 * pairs.clip(0).sum(axis=1) - 1, 1 / np.log10(max(chains * draws, 10)))
    return np.sqrt(pooled / within)[:, 0], chains * draws / tau
