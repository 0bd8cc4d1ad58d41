"""Starting points that are dispersed in a model's own units."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from bfcheck.arrays import Floats
from bfcheck.errors import FitError
from bfcheck.estimators.prior_draws import PriorDraws, draw_from_prior
from bfcheck.evidence.smc import Start
from bfcheck.models.base import BoundModel, Model, SamplerSettings

_RADII = (0.1, 0.5, 2, 2, 2, 5, 5, 10, 30, 100)
_CANDIDATES = 8
"""How many random points are drawn for each start, since the density may be zero at most."""


class Starts:
    """A model with its data, and points at which to start chains or particles on it."""

    def __init__(self, model: Model, data: Mapping[str, Any], seed: int, number: int = 1) -> None:
        """Those with another `number` draw other random numbers."""
        self.bound: BoundModel = model.bind(data, seed)
        self.dimension = len(self.bound.coordinates())
        self.rng = np.random.default_rng([seed, number])
        self._model, self._data, self._seed = model, data, seed

    @cached_property
    def _prior(self) -> PriorDraws | FitError:
        try:
            return draw_from_prior(self._model, self._data, self._seed, self.rng)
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

    def dispersed(self, sampler: SamplerSettings) -> Floats | None:
        """Returns a start for each chain, half of them from the prior, if there are enough."""
        half = sampler.chains // 2
        if not (self.dimension and half) or isinstance(self._prior, FitError):
            return None
        drawn = self.usable(self.rng.choice(self._prior.points, 2 * half))
        # A chain from far out in a heavy tail may never come back, so those are passed over.
        likelier = drawn[np.argsort(-self.bound.log_density(drawn))[:half]]
        near = self.usable(self.rng.uniform(-2, 2, (_CANDIDATES * sampler.chains, self.dimension)))
        points = np.concatenate([likelier, near, drawn, drawn])[: sampler.chains]
        return points if len(points) == sampler.chains else None

    def usable(self, points: Floats) -> Floats:
        """Returns the points at which a chain can start."""
        values, slopes = self.bound.with_gradient(points)
        return points[np.isfinite(values) & np.isfinite(slopes).all(axis=1)]
