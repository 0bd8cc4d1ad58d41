"""Measures the evidence in the neck of a funnel, which chains and particles both fail to enter.

With its scale held fixed, a funnel is nearly normal however narrow it is. So a walk moves the scale
into the neck in steps, fits a normal distribution to the other coordinates at each, and weighs
points from that. This gives the scale's marginal density where no draw lies.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from bfcheck.base.arrays import Floats
from bfcheck.evidence.proposal import Proposal
from bfcheck.evidence.smc import WithGradient

_LEAST_NARROWING = 0.1
_MOST_SCALES = 12
_EDGE = 0.01
"""The share of the draws that lie beyond the start of a neck."""
_MOST_MISSED = 0.05
"""The largest share of the evidence that may lie in a neck, unseen by the draws."""
_MOST_STEPS, _MOST_FITS = 30, 6
_LONGEST_STEP = 1.0
_LONGEST_TAIL = 700
"""No scale has a log beyond this."""
_NEGLIGIBLE = 1e-3
_FEWEST_PAIRS = 50
_CONFIRMING = 4, 8
"""One lucky point can make a neck, so each is walked again with so many times the points."""
_SETTLED = 0.1
_TRUSTED_SHIFT = 3


class Neck(NamedTuple):
    coordinate: int
    missed: float
    """The evidence in it beyond the draws' share, as a part of the evidence that they gave."""
    is_below: bool
    """Whether it lies at small values of the coordinate."""


class _Slice(NamedTuple):
    """A normal distribution of all coordinates but one, which it holds fixed."""

    mean: Floats
    scale: Floats
    """It has one row fewer than it has columns."""
    log_volume: float


def first_neck(
    draws: Floats,
    normal: Proposal,
    log_evidence: float,
    with_gradient: WithGradient,
    rng: np.random.Generator,
) -> Neck | None:
    """Walks along the coordinates that most narrow the others. `normal` is fitted to `draws`."""
    narrowing = _narrowing(normal, with_gradient, rng) * np.linalg.norm(normal.scale, axis=0)
    scales = np.argsort(-np.abs(narrowing))[:_MOST_SCALES]
    for at in scales[np.abs(narrowing[scales]) > _LEAST_NARROWING].tolist():
        side = np.sign(narrowing[at])
        edge = np.quantile(side * draws[:, at], 1 - _EDGE)
        for times in (1, *_CONFIRMING):
            standard = _balanced(normal.mean.size - 1, rng, times)
            walk = _walk(normal, at, side, edge, standard, with_gradient)
            if (missed := _mass(walk, log_evidence) - _EDGE) < _MOST_MISSED:
                break
        else:
            return Neck(at, float(missed), bool(side < 0))
    return None


def _narrowing(normal: Proposal, with_gradient: WithGradient, rng: np.random.Generator) -> Floats:
    """Returns how fast the log of the posterior's width falls along each coordinate.

    That is the gradient at the centre less its mean around it, which for a normal density is 0.
    """
    points = normal.mean + _balanced(normal.mean.size, rng) @ normal.scale
    slopes = with_gradient(np.vstack([normal.mean, points]))[1]
    one_side, other_side = np.split(slopes[1:], 2)
    with np.errstate(invalid="ignore"):
        gaps = slopes[0] - (one_side + other_side) / 2
    is_usable = np.isfinite(gaps).all(axis=1)
    return gaps[is_usable].sum(axis=0) / max(1, is_usable.sum())


def _balanced(size: int, rng: np.random.Generator, times: int = 1) -> Floats:
    """Returns points like standard normal ones, in opposite pairs and with exact covariance."""
    pairs = times * max(size, _FEWEST_PAIRS)
    half = np.linalg.qr(rng.standard_normal((pairs, size)))[0] * math.sqrt(pairs)
    return np.vstack([half, -half])


def _walk(
    normal: Proposal,
    at: int,
    side: float,
    edge: float,
    standard: Floats,
    with_gradient: WithGradient,
) -> Iterator[tuple[float, float]]:
    """Yields distances beyond the edge, each with the log of the density's integral there."""
    spread = float(np.linalg.norm(normal.scale[:, at]))
    axes = np.linalg.qr(normal.scale[:, [at]], mode="complete")[0]
    log_volume = -normal.log_constant - math.log(spread * math.sqrt(2 * math.pi))
    fit = _Slice(normal.mean, axes[:, 1:].T @ normal.scale, log_volume)
    drift = normal.scale[:, at] @ normal.scale / spread**2
    place, step = side * normal.mean[at], spread
    for _ in range(_MOST_STEPS):
        ahead = min(place + step, edge) if place < edge else place + step
        guess = fit._replace(mean=fit.mean + side * (ahead - place) * drift)
        if not (found := _fitted(guess, standard, with_gradient)):
            return
        drift = (found[0].mean - fit.mean) / (side * (ahead - place))
        (fit, log_mass), place = found, ahead
        if place >= edge:
            yield place - edge, log_mass
            step = max(spread, min(1.5 * step, _LONGEST_STEP))


@np.errstate(all="ignore")  # A fit that overflows is passed over.
def _fitted(
    fit: _Slice, standard: Floats, with_gradient: WithGradient
) -> tuple[_Slice, float] | None:
    """Improves the fit by Newton's method on the mean gradient and curvature at its own points.

    Also returns the log integral by importance sampling, which is seldom much too high.
    """
    best, highest = None, -np.inf
    for _ in range(_MOST_FITS):
        values, slopes = with_gradient(fit.mean + standard @ fit.scale)
        ratios = values + np.vecdot(standard, standard) / 2 + fit.log_volume
        slopes = slopes @ fit.scale.T
        if not (np.isfinite(ratios).all() and np.isfinite(slopes).all()):
            break
        gain = ratios.mean() - highest
        if gain > 0:
            best, highest = (fit, float(logsumexp(ratios)) - math.log(ratios.size)), ratios.mean()
        if abs(gain) < _SETTLED or ratios.std() < 2 * _SETTLED:
            break
        products = -standard.T @ slopes / len(standard)
        curvatures, axes = np.linalg.eigh((products + products.T) / 2)
        widths = curvatures.clip(0.5) ** -0.5
        shift = (slopes.mean(axis=0) @ axes * widths**2).clip(-_TRUSTED_SHIFT, _TRUSTED_SHIFT)
        mean, scale = fit.mean + axes @ shift @ fit.scale, (axes * widths) @ axes.T @ fit.scale
        fit = _Slice(mean, scale, fit.log_volume + np.log(widths).sum())
    return best


def _mass(walk: Iterator[tuple[float, float]], log_evidence: float) -> float:
    """Integrates the density along a walk. Where that breaks off, the last slope goes on."""
    mass, tail, last = 0.0, 0.0, None
    for distance, log_mass in walk:
        level = min(log_mass - log_evidence, 100)
        if last:
            length, fall = distance - last[0], last[1] - level
            mass += length * math.exp((level + last[1]) / 2)
            tail = math.exp(level) / max(fall / length, 1 / _LONGEST_TAIL)
        if math.exp(level) * _LONGEST_TAIL < _NEGLIGIBLE:
            return mass
        last = distance, level
    return mass + tail
