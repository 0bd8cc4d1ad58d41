"""The whole proposal, and the weights of its draws."""

import math
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.estimators.collapsed.conditional import Approximation, Conditional
from bfcheck.estimators.collapsed.standardised import Given, Standardised
from bfcheck.evidence.collapsed.copula import Copula, log_student
from bfcheck.evidence.collapsed.skewing import log_stretch, skewed, unskewed

_DEGREES = 12
"""Coefficients whose priors are not normal are proposed from Student's t."""
_FEW = 24


class Pairs(NamedTuple):
    """Draws of the hyperparameters, each with two of the effects that mirror each other."""

    hyperparameters: Floats
    log_weights: Floats
    """As [pair, side]."""
    sides: list[Floats]
    points: Floats
    """Of each pair, one side that was picked in proportion to its weight."""


class _Densities(NamedTuple):
    """Log densities of the hyperparameters and the standard values."""

    given: Given
    posterior: Floats
    proposal: Floats
    log_determinant: Floats


@dataclass(frozen=True)
class CollapsedProposal:
    copula: Copula
    conditional: Conditional

    @property
    def model(self) -> Standardised:
        return self.conditional.model

    def pairs(self, count: int, seed: Sequence[int]) -> Iterator[Pairs]:
        """Yields them in batches. Models that are given one seed share all the draws they can."""
        return self.pairs_at(self.copula.draw(count, np.random.default_rng([*seed, 1])), seed)

    def pairs_at(self, drawn: Floats, seed: Sequence[int]) -> Iterator[Pairs]:
        model, rng, count = self.model, np.random.default_rng([*seed, 2]), len(drawn)
        chances = np.log(rng.random(count))
        stretches = np.sqrt(_DEGREES / rng.chisquare(_DEGREES, (count, 1)))
        streams = [
            (np.random.default_rng([*seed, zlib.crc32(name.encode())]), size)
            for name, size in _streams(model.effects.variables)
        ]
        for rows in self.conditional.batches(count):
            given = model.given(drawn[rows])
            noise = np.hstack([x.standard_normal((len(given.points), n)) for x, n in streams])
            noise[:, ~model.effects.is_normal] *= stretches[rows]
            with np.errstate(all="ignore"):
                found = self.conditional.given(given)
                sides = [self._side(given, found, each) for each in (noise, -noise)]
                points, weights = [x for x, _ in sides], np.transpose([x for _, x in sides])
                is_first = chances[rows] < weights[:, 0] - np.logaddexp(*weights.T)
            weights[np.isnan(weights)] = -np.inf
            yield Pairs(given.points, weights, points, np.where(is_first[:, np.newaxis], *points))

    def _side(self, given: Given, found: Approximation, noise: Floats) -> tuple[Floats, Floats]:
        """Returns the points that these random numbers give, and their log weights."""
        standard = found.roots.solve_transposed(found.mean + skewed(noise, found.third))
        points = self.model.points(given, standard)
        posterior = self.model.log_density(given, standard, points)
        return points, posterior - self._log_density(given, found, noise)

    def _log_density(self, given: Given, found: Approximation, noise: Floats) -> Floats:
        is_normal, squares = self.model.effects.is_normal, noise**2
        normal = -(squares + math.log(2 * math.pi)) @ is_normal / 2
        others = log_student(squares @ ~is_normal, _DEGREES, int((~is_normal).sum()))
        volume = np.log(found.roots.diagonal).sum(axis=1) - log_stretch(noise, found.third)
        return self.copula.log_density(given.points) + normal + others + volume

    def log_density(self, points: Floats) -> Floats:
        """Returns the proposal's, in the engine's coordinates."""
        return self._at(points, lambda x: x.proposal - self.model.log_volume(x.given))

    def log_weights_at(self, points: Floats) -> Floats:
        """Returns the weights that these points would have had, if they had been proposed."""
        return self._at(points, lambda x: x.posterior - x.proposal)

    def heights_at(self, points: Floats) -> Floats:
        """Returns the posterior's log density times the volume that the effects have there."""
        return self._at(points, lambda x: x.posterior - x.log_determinant)

    @np.errstate(all="ignore")
    def _at(self, points: Floats, wanted: Callable[[_Densities], Floats]) -> Floats:
        model, found = self.model, list[Floats]([np.empty(0)])
        for rows in self.conditional.batches(len(points)):
            given, standard = model.at_points(points[rows])
            own = self.conditional.given(given)
            noise = unskewed(own.roots.times_transposed(standard) - own.mean, own.third)
            proposal, determinant = (
                self._log_density(given, own, noise),
                np.log(own.roots.diagonal).sum(axis=1),
            )
            posterior = model.log_density(given, standard, points[rows])
            found.append(wanted(_Densities(given, posterior, proposal, determinant)))
        return np.nan_to_num(np.concatenate(found), nan=-np.inf, posinf=np.inf, neginf=-np.inf)


def _streams(variables: Mapping[str, int]) -> Iterator[tuple[str, int]]:
    """Each coefficient has random numbers of its own: `b[1]` the same as a hypothesis's `b_1`."""
    for name, size in variables.items():
        if 1 < size <= _FEW:
            yield from ((f"{name}_{at + 1}", 1) for at in range(size))
        else:
            yield name, size
