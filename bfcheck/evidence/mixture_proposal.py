"""A mixture of normal distributions, as the proposal for a posterior that one fits badly."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.evidence.proposal import Proposal

_MOST_COMPONENTS = 32
_MOST_DRAWS = 12_000
_DRAWS_PER_NUMBER = 5
"""How many draws it takes to fit each mean, variance and covariance of a component."""


@dataclass(frozen=True)
class MixtureProposal:
    weights: Floats
    components: list[Proposal]

    @staticmethod
    def covering(normals: Sequence[Proposal]) -> "MixtureProposal":
        """Returns an even mixture of these, and of wider copies for the tails."""
        parts = [each.widened(factor) for each in normals for factor in (1, 1.5)]
        return MixtureProposal(np.full(len(parts), 1 / len(parts)), parts)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        counts = rng.multinomial(count, self.weights)
        drawn = [each.draw(size, rng) for each, size in zip(self.components, counts, strict=True)]
        points, own = map(np.concatenate, zip(*drawn, strict=True))
        # Rounding can put a point far outside the very thin component that it was drawn from.
        return points, np.maximum(
            self.log_density(points), own + np.log(self.weights).repeat(counts)
        )

    def log_density(self, points: Floats) -> Floats:
        parts = zip(self.weights, self.components, strict=True)
        return reduce(np.logaddexp, (np.log(w) + each.log_density(points) for w, each in parts))


def fit_mixture(draws: Floats, rng: np.random.Generator) -> MixtureProposal | None:
    """Fits draws given as [chain, draw, coordinate], unless they are too few for two components."""
    dimension = draws.shape[2]
    rows = draws.reshape(-1, dimension)
    rows = rows[:: -(-len(rows) // _MOST_DRAWS)]
    numbers = dimension * (dimension + 3) // 2
    if (size := min(_MOST_COMPONENTS, len(rows) // (_DRAWS_PER_NUMBER * numbers + 100))) < 2:
        return None
    from sklearn.mixture import GaussianMixture  # It takes a second, and few fits need it.

    mean, spread, seed = rows.mean(axis=0), rows.std(axis=0), int(rng.integers(2**31))
    mixture = GaussianMixture(size, max_iter=40, init_params="k-means++", random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # A fit that has not converged is still valid.
        mixture.fit((rows - mean) / spread)
    components = []
    for centre, factor in zip(mixture.means_, mixture.precisions_cholesky_, strict=True):
        inverse = factor / spread[:, np.newaxis]
        constant = np.log(inverse.diagonal()).sum() - dimension * np.log(2 * np.pi) / 2
        components.append(
            Proposal(mean + centre * spread, np.linalg.inv(inverse), inverse, constant)
        )
    return MixtureProposal(mixture.weights_, components)
