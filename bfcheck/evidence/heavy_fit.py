"""A fit to a posterior with heavier tails than its draws have, from which to weigh or anneal."""

import math

import numpy as np
from scipy.special import logsumexp, softmax

from bfcheck.base.arrays import Floats
from bfcheck.evidence.proposal import MixtureProposal, Proposal


class HeavyFit:
    """Puts a multivariate Student t distribution in the place of each normal one."""

    def __init__(self, fit: Proposal | MixtureProposal) -> None:
        self._mixture = MixtureProposal(np.ones(1), [fit]) if isinstance(fit, Proposal) else fit
        self.largest = self._mixture.components[self._mixture.weights.argmax()]
        size = self.largest.mean.size
        # With many coordinates, few degrees of freedom would put most points at a useless radius.
        self._degrees = 3 + size / 4
        self._power = (self._degrees + size) / 2
        half = self._degrees / 2
        self._constant = math.lgamma(self._power) - math.lgamma(half) - size / 2 * math.log(half)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        parts, counts = [], rng.multinomial(count, self._mixture.weights)
        for normal, size in zip(self._mixture.components, counts, strict=True):
            stretch = np.sqrt(self._degrees / rng.chisquare(self._degrees, (size, 1)))
            parts.append(normal.mean + stretch * (normal.draw(size, rng)[0] - normal.mean))
        return np.concatenate(parts)

    def log_density(self, points: Floats) -> Floats:
        return logsumexp(self._terms(points), axis=0)

    def gradient(self, points: Floats) -> Floats:
        slopes, shares = np.zeros(points.shape), softmax(self._terms(points), axis=0)
        for normal, share in zip(self._mixture.components, shares, strict=True):
            standard = (points - normal.mean) @ normal.inverse_scale
            pull = 2 * self._power * share / (self._degrees + np.vecdot(standard, standard))
            slopes -= pull[:, np.newaxis] * standard @ normal.inverse_scale.T
        return slopes

    def _terms(self, points: Floats) -> Floats:
        """Returns the log of each component's weighted density, as [component, point]."""
        terms = []
        for weight, normal in zip(self._mixture.weights, self._mixture.components, strict=True):
            squares = 2 * (normal.log_constant - normal.log_density(points))
            level = np.log(weight) + normal.log_constant + self._constant
            terms.append(level - self._power * np.log1p(squares / self._degrees))
        return np.array(terms)
