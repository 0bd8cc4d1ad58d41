"""The fixed map from features to a network's input, and the region that training covered."""

from dataclasses import dataclass

import numpy as np

from bfcheck.arrays import Bools, Floats, Ints
from bfcheck.learned.scaling import finite_matrix, robust_units

_MOST_FITTED_ROWS = 50_000
# Features stay nearly linear within this many SDs, and are logarithmic beyond.
_LINEAR_RANGE = 3.0
_RANGE_MARGIN = 0.25
_DISTANT_SHARE = 2e-4
_LEAST_RELEVANCE = 0.2
_RELEVANCE_BINS = 8


@dataclass(frozen=True)
class Whitening:
    """Compresses the tails of features and weakens their correlations."""

    centre: Floats
    scale: Floats
    mean: Floats
    rotation: Floats
    metric: Floats
    lowest: Floats
    highest: Floats
    largest_distance: Floats

    def apply(self, features: Floats) -> Floats:
        return (self._compressed(features) - self.mean) @ self.rotation

    def outside(self, features: Floats) -> Bools:
        """Whether a feature is well beyond its range, or their combination is unheard of."""
        compressed = self._compressed(features)
        beyond = ((compressed < self.lowest) | (compressed > self.highest)).any(axis=1)
        distances = np.linalg.norm((compressed - self.mean) @ self.metric, axis=1)
        return beyond | (distances > self.largest_distance)

    def _compressed(self, features: Floats) -> Floats:
        return np.arcsinh((finite_matrix(features, len(self.centre)) - self.centre) / self.scale)


def fit_whitening(features: Floats, labels: Ints, rng: np.random.Generator) -> Whitening:
    chosen = rng.permutation(len(features))[:_MOST_FITTED_ROWS]
    sample = features[chosen].astype(np.float64)
    centre, scale = robust_units(sample)
    scale = scale * _LINEAR_RANGE
    compressed = np.arcsinh((sample - centre) / scale)
    mean = compressed.mean(axis=0)
    centred = compressed - mean
    # Full whitening would magnify noise as much as evidence; a distance must see every direction.
    rotation = _sphering(centred, _LINEAR_RANGE * _relevance(sample, labels[chosen]), ridge=1.0)
    metric = _sphering(centred, _LINEAR_RANGE, ridge=0.01)

    lowest, highest = np.arcsinh((np.stack([features.min(0), features.max(0)]) - centre) / scale)
    margin = _RANGE_MARGIN * (highest - lowest) + 1e-4
    distances = np.linalg.norm(centred @ metric, axis=1)
    largest = 1.1 * np.quantile(distances, 1 - _DISTANT_SHARE) + 1e-4
    return Whitening(
        centre,
        scale,
        mean,
        rotation,
        metric,
        lowest - margin,
        highest + margin,
        np.asarray(largest),
    )


def _sphering(centred: Floats, weights: Floats | float, ridge: float) -> Floats:
    """The matrix that decorrelates weighted columns, magnifying little below the ridge."""
    weighted = centred * weights
    variances, directions = np.linalg.eigh(weighted.T @ weighted / len(weighted))
    return np.reshape(weights, (-1, 1)) * directions * np.sqrt((1 + ridge) / (variances + ridge))


def _relevance(sample: Floats, labels: Ints) -> Floats:
    """How much each feature's histogram differs between models, against the most telling one.

    Most generic features are noise for any one comparison, and a network overfits them less when
    they are small. None is dropped: it may matter in combination with others.
    """
    shares = np.arange(1, _RELEVANCE_BINS) / _RELEVANCE_BINS
    indicators = np.equal.outer(labels, np.unique(labels)).astype(float)
    indicators -= indicators.mean(axis=0)
    effects = []
    for column in sample.T:
        bins = np.searchsorted(np.quantile(column, shares), column)
        excess = np.array([np.bincount(bins, indicator) for indicator in indicators.T])
        effects.append(np.sqrt(np.sum(excess**2 / np.maximum(np.bincount(bins), 1))))
    return _LEAST_RELEVANCE + (1 - _LEAST_RELEVANCE) * np.array(effects) / (max(effects) + 1e-12)
