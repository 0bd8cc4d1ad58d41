"""Rough draws from a model's prior, from which to start chains and particles."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError, InputError
from bfcheck.models.problem import Problem
from bfcheck.stan.engines.sampling import BoundModel, Chains, SamplerSettings

_SAMPLER = SamplerSettings(chains=3, warmup=100, draws=80, max_treedepth=7)
_DISTANCES = (10, -10, 30, -30, 100, -100)
"""Further chains start this many SDs from the first ones, in case the prior has several modes."""
_FEWEST = 50


class PriorDraws(NamedTuple):
    points: Floats
    """On the posterior's unconstrained scale."""
    is_proper: bool
    """If not, the parameters that lack a proper prior were drawn near 0."""


def draw_from_prior(problem: Problem, rng: np.random.Generator) -> PriorDraws:
    """Raises `FitError` with the reason if there are none to be had."""
    try:
        rough, is_proper = problem.model.rough_prior(problem.data)
        posterior, runs = problem.bind(), _chains(rough.bind(problem.data, problem.seed), rng)
        points = np.concatenate(
            [
                posterior.unconstrain(each.variables(np.arange(each.log_density.size)))
                for each in runs
            ]
        )
    except InputError as error:
        raise FitError(error.why) from None
    except FitError:
        raise FitError("its prior cannot be sampled") from None
    points = points[np.isfinite(points).all(axis=1)]
    if len(points) < _FEWEST:
        raise FitError("its prior cannot be sampled")
    return PriorDraws(points, is_proper)


def _chains(prior: BoundModel, rng: np.random.Generator) -> list[Chains]:
    number = int(rng.integers(1, 100_000))
    runs = [first := prior.sample(replace(_SAMPLER, first_chain=number))]
    low, centre, high = np.quantile(first.points, [0.16, 0.5, 0.84], axis=(0, 1))
    spread, signs = (high - low) / 2 + 1e-8, rng.choice([-1, 1], centre.size)
    for at, distance in enumerate(_DISTANCES, number + _SAMPLER.chains):
        start = (centre + distance * signs * spread)[np.newaxis]
        settings = replace(_SAMPLER, chains=1, init=start, first_chain=at, inverse_metric=spread**2)
        with suppress(FitError):
            chain = prior.sample(settings)
            if np.median(chain.log_density) > first.log_density.min() - 10:  # Or else it is lost.
                runs.append(chain)
    return runs
