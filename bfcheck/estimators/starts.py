"""Starting points that are dispersed in a model's own units."""

from functools import cached_property

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.estimators.prior_draws import PriorDraws, draw_from_prior
from bfcheck.evidence.proposal import Proposal
from bfcheck.evidence.smc import Start
from bfcheck.models.problem import Problem
from bfcheck.stan.engines.sampling import SamplerSettings

_RADII = (0.1, 0.5, 2, 2, 2, 5, 5, 10, 30, 100)
_MOST_SCANNED = 12
"""With more parameters, random points would not hit a narrow mode within a wide one."""
_CANDIDATES = 8
"""How many random points are drawn for each start, since the density may be zero at most."""


class Starts:
    """A model with its data, and points at which to start chains or particles on it."""

    def __init__(self, problem: Problem, number: int = 1) -> None:
        """Those with another `number` draw other random numbers."""
        self.bound = problem.bind()
        self.dimension = len(self.bound.coordinates())
        self.rng = np.random.default_rng([problem.seed, number])
        self._problem = problem

    @cached_property
    def _prior(self) -> PriorDraws | FitError:
        try:
            return draw_from_prior(self._problem)
        except FitError as error:
            return error

    def prior_draws(self) -> PriorDraws:
        """Raises `FitError` with the reason if there are none."""
        if isinstance(self._prior, FitError):
            raise self._prior
        return self._prior

    def varied(self, count: int) -> Floats:
        """Returns up to `count` starts: half like the prior, and the rest from ±0.1 to ±100."""
        radii = self.rng.choice(_RADII, (count, 1))
        points = radii * self.rng.uniform(-1, 1, (count, self.dimension))
        if isinstance(self._prior, PriorDraws):
            draws = self._prior.points
            points[::2] = Start.like(draws).draw(len(points[::2]), self.rng)
            points[::4] = self.rng.choice(draws, len(points[::4]))
        return self.usable(points)

    def near(self, mode: Proposal, draws: Floats, count: int) -> Floats:
        """Returns about `count` / 2 starts that may lead from a known mode to its neighbours."""
        offsets = mode.draw(count // 4, self.rng)[0] - mode.mean
        starts: list[Floats] = [
            mode.mean + offsets * np.geomspace(2, 300, len(offsets))[:, np.newaxis]
        ]
        starts.append(self._differing_in_one(mode, self.varied(count // 4)))
        # A narrow mode within this one shows as points that are oddly high. It is often at 0.
        scans = [draws, self._differing_in_one(mode, np.zeros((count, self.dimension)))]
        if self.dimension <= _MOST_SCANNED:
            scans.append(mode.draw(32 * count, self.rng)[0])
        for points in scans:
            excess = self.bound.log_density(points) - mode.log_density(points)
            starts.append(points[np.argsort(-excess)[: count // 32]])
        return self.usable(np.concatenate(starts))

    def _differing_in_one(self, mode: Proposal, others: Floats) -> Floats:
        """Returns draws from the mode, each with one coordinate taken from a row of `others`."""
        points, rows = mode.draw(len(others), self.rng)[0], np.arange(len(others))
        columns = np.resize(self.rng.permutation(self.dimension), len(others))
        points[rows, columns] = others[rows, columns]
        return points

    def dispersed(self, sampler: SamplerSettings) -> Floats | None:
        """Returns a start for each chain, half of them from the prior, if there are enough."""
        half = sampler.chains // 2
        if not (self.dimension and half) or isinstance(self._prior, FitError):
            return None
        # Each coordinate is from another draw, since a whole draw may lie in the neck of a funnel.
        drawn = self.usable(self.rng.permuted(self._prior.points, axis=0)[: 2 * half])
        # A chain from far out in a heavy tail may never come back, so those are passed over.
        middling = drawn[np.argsort(-self.bound.log_density(drawn))[half // 2 :][:half]]
        near = self.usable(self.rng.uniform(-2, 2, (_CANDIDATES * sampler.chains, self.dimension)))
        points = np.concatenate([middling, near, drawn, drawn])[: sampler.chains]
        return points if len(points) == sampler.chains else None

    def usable(self, points: Floats) -> Floats:
        """Returns the points at which a chain can start."""
        values, slopes = self.bound.with_gradient(points)
        return points[np.isfinite(values) & np.isfinite(slopes).all(axis=1)]
