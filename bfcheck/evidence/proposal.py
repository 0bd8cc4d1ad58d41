"""Fits the normal distributions, and their mixtures, that are compared with a posterior."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError

_SHRINKAGES = np.array([0, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75, 1])
_RIDGE = 0.3
_MOST_COMPONENTS = 32
_MOST_DRAWS = 12_000
_DRAWS_PER_NUMBER = 5
"""How many draws it takes to fit each mean, variance and covariance of a component."""


@dataclass(frozen=True)
class Proposal:
    """A multivariate normal distribution on the unconstrained scale."""

    mean: Floats
    scale: Floats
    """A square root of the covariance: a point is mean + z @ scale for standard normal z."""
    inverse_scale: Floats
    log_constant: float

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Returns `count` random points, one in each row, and their log densities."""
        standard = rng.standard_normal((count, self.mean.size))
        return self.mean + standard @ self.scale, self._log_density(standard)

    def log_density(self, points: Floats) -> Floats:
        """Returns the normalised log density at each row of `points`."""
        return self._log_density((points - self.mean) @ self.inverse_scale)

    def widened(self, factor: float) -> "Proposal":
        constant = self.log_constant - self.mean.size * np.log(factor)
        return Proposal(self.mean, self.scale * factor, self.inverse_scale / factor, constant)

    def _log_density(self, standard: Floats) -> Floats:
        return self.log_constant - 0.5 * np.einsum("ij,ij->i", standard, standard)


def fit_proposal(draws: Floats) -> Proposal:
    """Returns a normal distribution fitted to draws given as [chain, draw, coordinate].

    The correlations are shrunk towards zero, by the amount that best predicts the last third of
    each chain from the rest. With a hundred parameters, noise in the correlations would otherwise
    cause most of the error of bridge sampling.
    """
    dimension = draws.shape[2]
    mean, spread = draws.mean(axis=(0, 1)), draws.std(axis=(0, 1))
    if not (np.isfinite(spread) & (spread > 0)).all():
        raise FitError("bridge sampling failed: the chains did not move, or ran off to infinity")
    standard = (draws - mean) / spread
    cut = 2 * draws.shape[1] // 3
    first, held_out = (
        part.reshape(-1, dimension) for part in (standard[:, :cut], standard[:, cut:])
    )
    first_products = first.T @ first
    variances, axes = np.linalg.eigh(first_products / len(first))
    shrunk = np.maximum(np.outer(1 - _SHRINKAGES, variances) + _SHRINKAGES[:, None], 1e-14)
    loss = (np.log(shrunk) + ((held_out @ axes) ** 2).mean(axis=0) / shrunk).sum(axis=1)
    shrinkage = _SHRINKAGES[loss.argmin()]
    variances, axes = np.linalg.eigh(
        (first_products + held_out.T @ held_out) / (len(first) + len(held_out))
    )
    lengths = np.sqrt(np.maximum((1 - shrinkage) * variances + shrinkage, 1e-14))
    return Proposal(
        mean=mean,
        scale=(axes * lengths).T * spread,
        inverse_scale=axes / lengths / spread[:, None],
        log_constant=-float(
            np.log(lengths).sum() + np.log(spread).sum() + dimension * np.log(2 * np.pi) / 2
        ),
    )


def fit_to_gradients(draws: Floats, gradients: Floats) -> Proposal | None:
    """Returns the normal distribution whose gradients best match these, at draws given as rows.

    With C the covariance of the draws and G that of the gradients, its covariance S solves
    S G S = C. That is exact for a normal posterior, from however few draws. Returns None if the
    gradients say nothing of some coordinate's scale.
    """
    count, dimension = draws.shape
    with np.errstate(all="ignore"):
        unit = np.sqrt(draws.std(axis=0) / gradients.std(axis=0))
    if not (np.isfinite(unit) & (unit > 0)).all():
        return None
    # Directions that the draws hardly span keep the scale of their coordinates.
    ridge = min(1, _RIDGE * (dimension / count) ** 2) * np.eye(dimension)
    of_draws, of_gradients = (
        np.cov(each, rowvar=False) + ridge for each in (draws / unit, gradients * unit)
    )
    try:
        root = np.linalg.cholesky(of_gradients)
    except np.linalg.LinAlgError:
        return None
    variances, axes = np.linalg.eigh(root.T @ of_draws @ root)
    if not variances.min() > 0:
        return None
    lengths = variances**0.25
    inverse_scale = (root @ axes) / lengths / unit[:, np.newaxis]
    scale = np.linalg.solve(root.T, axes * lengths).T * unit
    log_volume = np.log(lengths).sum() + np.log(unit).sum() - np.log(root.diagonal()).sum()
    return Proposal(
        mean=draws.mean(axis=0) + (scale @ gradients.mean(axis=0)) @ scale,
        scale=scale,
        inverse_scale=inverse_scale,
        log_constant=-float(log_volume + dimension * np.log(2 * np.pi) / 2),
    )


def fit_to_piece(draws: Floats) -> Proposal:
    """Fits a short stretch of one chain. Raises `FitError` if the chain was stuck during it."""
    moves = np.count_nonzero(np.diff(draws, axis=0).any(axis=1))
    if moves < len(draws) / 4 or (draws.std(axis=0) <= 1e-10 * np.abs(draws[0])).any():
        raise FitError("the chain was stuck")
    return fit_proposal(draws[np.newaxis])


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
