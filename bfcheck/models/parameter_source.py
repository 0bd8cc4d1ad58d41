"""Draws a model's parameters: exactly where that can be done, and otherwise with NUTS."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from bfcheck.base.arrays import Data, Variables
from bfcheck.base.errors import FitError
from bfcheck.evidence.bridge import bridge, diagnose
from bfcheck.models.base import ExactDraw, Model
from bfcheck.stan.drawing.drawn import Impossible
from bfcheck.stan.engines.sampling import SamplerSettings, one_by_one, stacked, stan_seed

_PILOT = SamplerSettings(chains=4, warmup=300, draws=1000, adapt_delta=0.9)
_AUTOCORRELATION_TIMES = 4
"""Two draws are taken as independent when they are this many autocorrelation times apart."""
_LARGEST_STRIDE = 400
_ITERATIONS_AT_ONCE = 20_000

AnyModel = TypeVar("AnyModel", bound=Model)


@dataclass(frozen=True)
class ParameterSource(Generic[AnyModel]):
    """A distribution of parameters: a prior, or under posterior SBC a posterior."""

    model: AnyModel
    data: Data
    stride: int = 0
    """The number of iterations of NUTS between two draws that are kept, or 0 for exact draws."""
    sides: tuple[tuple["ParameterSource[AnyModel]", float], ...] = ()
    """If NUTS would have to cross a gap, a source for each side of it, with its log mass."""

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def _exact_draw(self) -> ExactDraw | None:
        return self.model.exact_draws(self.data)

    @property
    def can_be_exact(self) -> bool:
        return self._exact_draw is not None

    def by_nuts(self) -> "ParameterSource[AnyModel]":
        """Measures how far apart independent draws are. Raises `FitError` if they do not mix."""
        if self.model.sides:
            sources = [ParameterSource(each, self.data).by_nuts() for each in self.model.sides]
            sides = tuple((each, each._log_mass()) for each in sources)
            return replace(self, stride=max(each.stride for each in sources), sides=sides)
        model = self.model.non_centred()
        chains = model.bind(self.data, 1).sample(_PILOT)
        diagnostics, effective = diagnose(chains.points, chains.log_density, chains.divergences)
        autocorrelation_time = max(1, _PILOT.chains * _PILOT.draws / effective)
        stride = math.ceil(_AUTOCORRELATION_TIMES * autocorrelation_time)
        if diagnostics.problems:
            raise FitError(diagnostics.problems[0])
        if stride > _LARGEST_STRIDE or np.abs(chains.points).max(initial=0) > 1e12:
            raise FitError("the chains wander without settling")
        return ParameterSource(model, self.data, stride)

    def _log_mass(self) -> float:
        if self.sides:
            return float(np.logaddexp.reduce([mass for _, mass in self.sides]))
        bound, rng = self.model.bind(self.data, 1), np.random.default_rng(1)
        chains = bound.sample(replace(_PILOT, draws=5 * _PILOT.draws))
        return bridge(chains.points, chains.log_density, bound.log_density, rng).evidence.estimate

    def draws(self, rng: np.random.Generator) -> Iterator[Data]:
        """Yields independent draws without end. Those of NUTS have the derived variables too."""
        if self.sides:
            streams = [source.draws(rng) for source, _ in self.sides]
            shares = np.exp([mass - self._log_mass() for _, mass in self.sides])
            while True:
                yield next(streams[rng.choice(len(streams), p=shares / shares.sum())])
        if self.stride:
            count = 1  # Most streams need one draw. Each has chains of its own.
            while True:
                yield from one_by_one(self._chain(count, rng, _PILOT), count)
                count = min(count * 16, _ITERATIONS_AT_ONCE // self.stride)
        assert self._exact_draw
        while True:
            yield self._exact_draw(rng)

    def rough_draws(self, count: int, rng: np.random.Generator) -> Variables:
        """Returns draws to start from or to look at, for which NUTS need not have mixed."""
        if not self.can_be_exact:
            return self.rough_chain(count, rng)
        draws = []
        for _ in range(count):
            with suppress(Impossible):  # A very wide prior overflows at times.
                draws.append(next(self.draws(rng)))
        if not draws:
            raise FitError("no draw from the prior has finite values")
        return stacked(draws)

    def rough_chain(self, count: int, rng: np.random.Generator) -> Variables:
        if self.model.sides:
            return ParameterSource(self.model.sides[-1], self.data).rough_chain(count, rng)
        rough = ParameterSource(self.model.non_centred(), self.data, max(1, 80 // count))
        return rough._chain(count, rng, replace(_PILOT, warmup=150, max_treedepth=8))

    def _chain(self, count: int, rng: np.random.Generator, settings: SamplerSettings) -> Variables:
        bound = self.model.bind(self.data, stan_seed(rng))
        chain = bound.sample(replace(settings, chains=1, draws=self.stride * (count + 2)))
        return chain.variables(np.arange(3, count + 3) * self.stride - 1)
