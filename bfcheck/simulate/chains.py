"""Draws true parameters with NUTS. Each stream runs chains of its own, so none is shared."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bfcheck.arrays import Data
from bfcheck.errors import FitError
from bfcheck.evidence.bridge import diagnose
from bfcheck.models.base import Chains, SamplerSettings
from bfcheck.models.derived.derivation import ParameterSource
from bfcheck.parallel.heartbeat import announce
from bfcheck.simulate.base import integer_names, one_by_one, stan_seed

_PILOT = SamplerSettings(chains=4, warmup=300, draws=1000, adapt_delta=0.9)
_AUTOCORRELATION_TIMES = 4
"""Two draws are taken as independent when they are this many autocorrelation times apart."""
_LARGEST_STRIDE = 400
_ITERATIONS_AT_ONCE = 20_000


def with_stride(source: ParameterSource, name: str, seconds: float) -> ParameterSource:
    """Measures how far apart independent draws are. Raises `FitError` if the chains do not mix."""
    chains = _sample(source, name, seconds, _PILOT, 1)
    diagnostics, effective = diagnose(chains.points, chains.log_density, chains.divergences)
    stride = math.ceil(_AUTOCORRELATION_TIMES * max(1, _PILOT.chains * _PILOT.draws / effective))
    problems = diagnostics.problems
    if stride > _LARGEST_STRIDE or np.abs(chains.points).max(initial=0) > 1e12:
        problems.append("the chains wander without settling")
    if problems:
        raise FitError(problems[0])
    return replace(source, stride=stride)


def chain_draws(
    source: ParameterSource, name: str, seconds: float, rng: np.random.Generator
) -> Iterator[Data]:
    count = 1
    while True:
        settings = replace(_PILOT, chains=1, draws=source.stride * (count + 2))
        chains = _sample(source, name, seconds, settings, stan_seed(rng))
        variables = chains.variables(np.arange(3, count + 3) * source.stride - 1)
        yield from one_by_one(variables, count, integer_names(source.model))
        count = min(count * 16, _ITERATIONS_AT_ONCE // source.stride)


def _sample(
    source: ParameterSource, name: str, seconds: float, settings: SamplerSettings, seed: int
) -> Chains:
    announce(f"drawing the parameters of {name}", seconds)
    return source.model.bind(source.data, seed).sample(settings)
