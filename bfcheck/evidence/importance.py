"""Estimates a log marginal likelihood by importance sampling, which needs no posterior draws."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from bfcheck.base.arrays import Floats
from bfcheck.evidence.proposal import MixtureProposal, Proposal
from bfcheck.evidence.ratio import LogDensity


class Weighted(NamedTuple):
    log_evidence: float
    """It is far too low if the proposal misses part of the posterior, but seldom much too high."""
    points: Floats
    values: Floats
    weights: Floats

    @property
    def effective_size(self) -> float:
        return float(1 / (self.weights @ self.weights))

    @property
    def mcse(self) -> float:
        return math.sqrt(max(0, 1 / self.effective_size - 1 / self.weights.size))

    def resampled(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Returns points drawn in proportion to their weights, and their log densities."""
        chosen = rng.choice(self.weights.size, count, p=self.weights)
        return self.points[chosen], self.values[chosen]


def log_mean_weight(log_weights: Floats) -> tuple[float, float]:
    """Returns the log of the weights' mean, and its standard error."""
    if not np.isfinite(log_weights.max()):
        return -math.inf, math.inf
    shares, count = softmax(log_weights), log_weights.size
    error = math.sqrt(max(0, shares @ shares - 1 / count))
    return float(logsumexp(log_weights)) - math.log(count), error


def weigh(
    proposal: Proposal | MixtureProposal,
    log_density: LogDensity,
    count: int,
    rng: np.random.Generator,
) -> Weighted:
    points, proposed = proposal.draw(count, rng)
    values = log_density(points)
    ratios = np.where(np.isfinite(values), values - proposed, -np.inf)
    weights = softmax(ratios) if np.isfinite(ratios).any() else np.full(count, 1 / count)
    return Weighted(float(logsumexp(ratios)) - math.log(count), points, values, weights)
