"""Bring summaries of any location, scale and tail weight to comparable units."""

from dataclasses import dataclass

import numpy as np

from bfcheck.base.arrays import Bools, Floats, Ints
from bfcheck.base.errors import InputError

_MOST_FITTED_ROWS = 50_000
# Features stay nearly linear within this many SDs, and are logarithmic beyond.
_LINEAR_RANGE = 3.0
_RANGE_MARGIN = 0.25
_DISTANT_SHARE = 2e-4
_LEAST_RELEVANCE = 0.2
_RELEVANCE_BINS = 8


def finite_matrix(summaries: Floats, width: int | None = None) -> Floats:
    """Return the summaries with a row for each data set, checking their values and their number."""
    matrix = np.asarray(summaries).reshape(len(summaries), -1)
    if width is not None and matrix.shape[1] != width:
        why = f"The data set has {matrix.shape[1]} summaries, but the simulations had {width}."
        raise InputError(why, fix="Return equally many summaries for every data set.")
    finite = np.isfinite(matrix).all(axis=0)
    if not finite.all():
        why = f"Summary {np.argmin(finite) + 1} is NaN or infinite for some data set."
        raise InputError(why, fix="Make `summaries` finite for all data that a model can produce.")
    return matrix


def count_by_model(labels: Ints, least: int) -> Ints:
    """Count each model's simulations, and raise `InputError` if one has fewer than `least`."""
    counts = np.bincount(labels, minlength=2)
    if counts.min() < least:
        raise InputError(
            f"Model {np.argmin(counts) + 1} has {counts.min()} simulations, too few to learn from.",
            fix=f"Simulate at least {least} data sets from each model, and better thousands.",
        )
    return counts


def robust_units(sample: Floats) -> tuple[Floats, Floats]:
    """Return each column's median, and a spread near its SD that heavy tails do not inflate."""
    lower, centre, upper = np.quantile(sample, [0.1, 0.5, 0.9], axis=0)
    negligible = 1e-12 * np.abs(centre)
    # A column that nearly always has one value is measured by its rare departures.
    rare = np.abs(sample - centre).max(axis=0)
    scale = np.where(upper - lower > negligible, (upper - lower) / 2.56, rare)
    return centre, np.where(scale > negligible, scale, 1.0)


@dataclass(frozen=True)
class Whitening:
    """The fixed map from features to a network's inputs, and the region that training covered.

    The map shortens the features' tails and weakens their correlations.
    """

    centre: Floats
    scale: Floats
    mean: Floats
    rotation: Floats
    metric: Floats
    """The matrix that turns a difference from `mean` into a Mahalanobis distance."""
    lowest: Floats
    highest: Floats
    largest_distance: Floats

    def apply(self, features: Floats) -> Floats:
        return (self._compressed(features) - self.mean) @ self.rotation

    def outside(self, features: Floats) -> Bools:
        """Flag the rows that are far from training, in one feature or in Mahalanobis distance."""
        compressed = self._compressed(features)
        beyond = ((compressed < self.lowest) | (compressed > self.highest)).any(axis=1)
        distances = np.linalg.norm((compressed - self.mean) @ self.metric, axis=1)
        return beyond | (distances > self.largest_distance)

    def _compressed(self, features: Floats) -> Floats:
        return np.arcsinh((finite_matrix(features, len(self.centre)) - self.centre) / self.scale)


def fit_whitening(features: Floats, labels: Ints, rng: np.random.Generator) -> Whitening:
    """Fit the map to the training simulations, whose models are numbered by `labels`."""
    chosen = rng.permutation(len(features))[:_MOST_FITTED_ROWS]
    sample = features[chosen].astype(np.float64)
    centre, scale = robust_units(sample)
    scale = scale * _LINEAR_RANGE
    compressed = np.arcsinh((sample - centre) / scale)
    mean = compressed.mean(axis=0)
    centred = compressed - mean
    # The inputs are only partly decorrelated, since doing it fully would magnify noise.
    rotation = _decorrelating(
        centred, _LINEAR_RANGE * _relevance(sample, labels[chosen]), ridge=1.0
    )
    metric = _decorrelating(centred, _LINEAR_RANGE, ridge=0.01)

    lowest, highest = np.arcsinh((np.stack([features.min(0), features.max(0)]) - centre) / scale)
    margin = _RANGE_MARGIN * (highest - lowest) + 1e-4
    distances = np.linalg.norm(centred @ metric, axis=1)
    largest = 1.1 * np.quantile(distances, 1 - _DISTANT_SHARE) + 1e-4
    limits = lowest - margin, highest + margin, np.asarray(largest)
    return Whitening(centre, scale, mean, rotation, metric, *limits)


def _decorrelating(centred: Floats, weights: Floats | float, ridge: float) -> Floats:
    """Return the matrix that decorrelates the weighted columns, adding `ridge` to each variance."""
    weighted = centred * weights
    variances, directions = np.linalg.eigh(weighted.T @ weighted / len(weighted))
    return np.reshape(weights, (-1, 1)) * directions * np.sqrt((1 + ridge) / (variances + ridge))


def _relevance(sample: Floats, labels: Ints) -> Floats:
    """Weight each feature by how much its histogram differs between the models, up to 1.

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
