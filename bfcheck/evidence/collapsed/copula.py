"""A proposal for a few skewed hyperparameters: each has its own quantiles, with heavy tails.

The log of an SD that may be 0 has a long left tail, which no normal or t distribution fits.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from bfcheck.base.arrays import Floats

SCORES = np.linspace(-4.5, 4.5, 37)
"""The normal scores at which quantiles are kept. Between and beyond them they are linear."""
_DEGREES, _WIDE_DEGREES = 30, 3
_SHARES = np.array([0.88, 0.04, 0.08])
"""Most scores are t with many degrees of freedom, and a few have heavier tails. In the rest one
coordinate is far out, where a funnel's neck or another mode would be."""
_NEAR, _FAR = 2.0, 4000.0
"""The size of that coordinate's score is log-uniform between these."""
_KNOTS = (3, 5, 9, 17, 33)
_DRAWS_PER_KNOT = 12
_PENALTY = 1.5
"""What a fitted number must add to the log likelihood."""


class Copula(NamedTuple):
    quantiles: Floats
    """As [coordinate, score]."""
    root: Floats
    """The Cholesky factor of the scores' correlations."""

    @staticmethod
    def normal(mean: Floats, spread: Floats) -> "Copula":
        return Copula(mean[:, np.newaxis] + np.outer(spread, SCORES), np.eye(mean.size))

    @staticmethod
    def fitted(points: Floats, weights: Floats) -> "Copula":
        """The weights add up to 1."""
        is_used = weights > 1e-6 * weights.max()
        points, weights = points[is_used], weights[is_used]
        effective = float(1 / (weights @ weights))
        quantiles = np.array([best_quantiles(each, weights, effective) for each in points.T])
        scores = np.transpose(
            [_scores(*each)[0] for each in zip(points.T, quantiles, strict=True)]
        ).clip(-4, 4)
        scores -= weights @ scores
        scores /= np.sqrt(weights @ scores**2) + 1e-12
        return Copula(
            quantiles, np.linalg.cholesky(_denoised(scores.T * weights @ scores, effective))
        )

    @property
    def _beside_far(self) -> float:
        """How much wider the others are beside a far coordinate. Few can afford to be very wide."""
        return 1 + 4 / len(self.root)

    def at_scores(self, scores: Floats) -> Floats:
        columns = zip(scores.T, self.quantiles, strict=True)
        return np.transpose([_mapped(each, SCORES, own)[0] for each, own in columns])

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        shape, kinds = (count, len(self.root)), rng.choice(3, (count, 1), p=_SHARES)
        heavy = rng.standard_t(np.where(kinds == 1, _WIDE_DEGREES, _DEGREES), shape)
        scores = np.where(kinds == 2, self._beside_far * rng.standard_normal(shape), heavy)
        scores = scores @ self.root.T
        far = np.flatnonzero(kinds == 2)
        sizes = rng.choice([-_NEAR, _NEAR], far.size) * (_FAR / _NEAR) ** rng.random(far.size)
        scores[far, rng.integers(len(self.root), size=far.size)] = sizes
        return self.at_scores(scores)

    def log_density(self, points: Floats) -> Floats:
        found = [_scores(*each) for each in zip(points.T, self.quantiles, strict=True)]
        scores, slopes = map(np.array, zip(*found, strict=True))
        inverse = np.linalg.inv(self.root)
        squares = (inverse @ scores) ** 2
        parts = [log_student(squares, each).sum(axis=0) for each in (_DEGREES, _WIDE_DEGREES)]
        parts.append(_with_one_far_out(scores, inverse.T @ inverse, self._beside_far))
        mixed = logsumexp(parts, axis=0, b=_SHARES[:, np.newaxis])
        return mixed + np.log(slopes).sum(axis=0) - np.log(self.root.diagonal()).sum()


def _with_one_far_out(scores: Floats, precision: Floats, width: float) -> Floats:
    """Takes the scores as [coordinate, draw]. It leaves out the correlations' determinant."""
    sizes, own, pulls = np.abs(scores), precision.diagonal()[:, np.newaxis], precision @ scores
    squares = ((scores * pulls).sum(axis=0) - pulls**2 / own).clip(0)
    constant = (len(scores) - 1) * math.log(2 * math.pi * width**2)
    others = -(squares / width**2 + np.log(own) + constant) / 2
    far = -np.log(2 * math.log(_FAR / _NEAR) * sizes.clip(_NEAR))
    each = np.where((sizes >= _NEAR) & (sizes <= _FAR), others + far, -np.inf)
    return np.logaddexp.reduce(each, axis=0) - math.log(len(scores))


def log_student(squares: Floats, degrees: float, dimension: int = 1) -> Floats:
    """Returns the log density of a standard t distribution at these squared lengths."""
    half = (degrees + dimension) / 2
    constant = math.lgamma(half) - math.lgamma(degrees / 2)
    return (
        constant - dimension * math.log(degrees * math.pi) / 2 - half * np.log1p(squares / degrees)
    )


def _denoised(correlations: Floats, effective: float) -> Floats:
    """Shrinks to 0 the correlations that noise would explain, and leaves the strong ones."""
    noise = 3 * (1 - correlations**2) ** 2 / effective
    shrunk = correlations * np.clip(1 - noise / (correlations**2 + 1e-300), 0, 1)
    identity, least = np.eye(len(shrunk)), np.linalg.eigvalsh(correlations)[0]
    while np.linalg.eigvalsh(shrunk)[0] < least / 2 - 1e-9:
        shrunk = (shrunk + correlations) / 2
    ridge = 1e-8 + min(0.5, (len(shrunk) / effective) ** 2)
    return np.where(identity, 1, (1 - ridge) * shrunk)


def _mapped(values: Floats, knots: Floats, images: Floats) -> tuple[Floats, Floats]:
    """Returns a piecewise linear function and its slope. Its end pieces go on for ever."""
    piece = np.searchsorted(knots[1:-1], values)
    slopes = (np.diff(images) / np.diff(knots))[piece]
    return images[piece] + slopes * (values - knots[piece]), slopes


def _scores(values: Floats, quantiles: Floats) -> tuple[Floats, Floats]:
    return _mapped(values, quantiles, SCORES)


def best_quantiles(values: Floats, weights: Floats, effective: float) -> Floats:
    def merit(candidate: tuple[Floats, int]) -> float:
        if not (np.diff(quantiles := candidate[0]) > 0).all():
            return -np.inf
        scores, slopes = _scores(values, quantiles)
        fit = weights @ (np.log(slopes) + log_student(scores**2, _DEGREES))
        return float(effective * fit - _PENALTY * candidate[1])

    with np.errstate(all="ignore"):
        return max(_candidates(values, weights, effective), key=merit)[0]


def _candidates(values: Floats, weights: Floats, effective: float) -> Iterator[tuple[Floats, int]]:
    """Yields quantiles, each with the count of numbers that were fitted for it."""
    mean = float(weights @ values)
    spread = max(math.sqrt(weights @ (values - mean) ** 2), 1e-9 * abs(mean), 1e-150)
    yield mean + spread * SCORES, 2
    for sign in (1, -1):
        yield sign * _log_of_folded(sign * values, weights)[::sign], 2
    order = np.argsort(values)
    shares = np.cumsum(weights[order]) - weights[order] / 2
    for count in (each for each in _KNOTS if each * _DRAWS_PER_KNOT <= effective):
        knots = ndtri(min(0.1, max(0.3 / count**1.5, 5 / effective))) * np.linspace(1, -1, count)
        yield _smoothly(knots, np.interp(ndtr(knots), shares, values[order])), count


def _log_of_folded(values: Floats, weights: Floats) -> Floats:
    """Fits a normal distribution, folded at 0, to the exponentials by their even moments."""
    top = values.max()
    second, fourth = (weights @ np.exp(power * (values - top)) for power in (2, 4))
    mean = max(0, (3 * second**2 - fourth) / 2) ** 0.25
    spread = np.sqrt(max(second - mean**2, 1e-12 * second))
    grid = np.append(mean + spread * np.linspace(-6, 6, 97), spread * np.geomspace(1e-7, 0.5, 60))
    grid = np.sort(grid[grid > 0])
    shares = ndtr((grid - mean) / spread) - ndtr((-grid - mean) / spread)
    return top + np.interp(SCORES, ndtri(shares.clip(1e-15, 1 - 1e-15)), np.log(grid))


def _smoothly(knots: Floats, quantiles: Floats) -> Floats:
    """Runs through the quantiles with a slope that is log-linear between the pieces' middles."""
    middles, pieces = (knots[1:] + knots[:-1]) / 2, (SCORES[1:] + SCORES[:-1]) / 2
    logs = np.log(np.diff(quantiles) / np.diff(knots))
    # A tail may go on growing heavier for a while, but never lighter.
    onward = _mapped(pieces.clip(knots[0] - 0.5, knots[-1] + 0.5), middles, logs)[0]
    within = np.interp(pieces, middles, logs)
    rises = np.exp(np.maximum(within, onward)) * np.diff(SCORES)
    piece = np.searchsorted(knots[1:-1], pieces)
    is_inside = (knots[0] < pieces) & (pieces < knots[-1])
    drawn = np.diff(np.interp(knots, SCORES, np.append(0, np.cumsum(rises))))
    rises *= np.where(is_inside, (np.diff(quantiles) / drawn)[piece], 1)
    found = np.append(0, np.cumsum(rises))
    narrowest = logs.argmin()  # An error in the shift does most harm where the density is highest.
    return found + quantiles[narrowest] - np.interp(knots[narrowest], SCORES, found)
