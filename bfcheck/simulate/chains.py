"""Draws true parameters with NUTS. Each stream runs chains of its own, so none is shared."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError
from bfcheck.evidence.bridge import diagnose
from bfcheck.models.derived.derivation import ParameterSource
from bfcheck.parallel.heartbeat import announce
from bfcheck.simulate.base import integer_names, one_by_one, stan_seed
from bfcheck.stan.engines.sampling import BoundModel, Chains, SamplerSettings

_PILOT = SamplerSettings(chains=4, warmup=300, draws=1000, adapt_delta=0.9)
_AUTOCORRELATION_TIMES = 4
"""Two draws are taken as independent when they are this many autocorrelation times apart."""
_LARGEST_STRIDE = 400
_ITERATIONS_AT_ONCE = 20_000

Start = Callable[[SamplerSettings], Chains]
"""Runs a fresh chain."""


def with_stride(source: ParameterSource, name: str, seconds: float) -> ParameterSource:
    """Measures how far apart independent draws are. Raises `FitError` if the chains do not mix."""
    announce(f"drawing the parameters of {name}", seconds)
    chains = source.model.bind(source.data, 1).sample(_PILOT)
    diagnostics, effective = diagnose(chains.points, chains.log_density, chains.divergences)
    stride = math.ceil(_AUTOCORRELATION_TIMES * max(1, _PILOT.chains * _PILOT.draws / effective))
    problems = diagnostics.problems
    if stride > _LARGEST_STRIDE or np.abs(chains.points).max(initial=0) > 1e12:
        problems.append("the chains wander without settling")
    if problems:
        raise FitError(problems[0])
    return replace(source, stride=stride)


def chain_draws(source: ParameterSource, name: str, seconds: float, start: Start) -> Iterator[Data]:
    count = 1
    while True:
        announce(f"drawing the parameters of {name}", seconds)
        chains = start(replace(_PILOT, chains=1, draws=source.stride * (count + 2)))
        variables = chains.variables(np.arange(3, count + 3) * source.stride - 1)
        yield from one_by_one(variables, count, integer_names(source.model))
        count = min(count * 16, _ITERATIONS_AT_ONCE // source.stride)


def by_seed(source: ParameterSource, rng: np.random.Generator) -> Start:
    """Builds the model anew for each chain, as stored audits with `observe` did."""
    return lambda settings: source.model.bind(source.data, stan_seed(rng)).sample(settings)


def by_number(bound: BoundModel, rng: np.random.Generator) -> Start:
    """Gives each chain a number, and so a stream, of its own. That spares building the model."""
    return lambda settings: bound.sample(replace(settings, first_chain=stan_seed(rng) // 2 + 1))
