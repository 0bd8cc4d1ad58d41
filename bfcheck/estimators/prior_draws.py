"""Rough draws from a model's prior, from which to start chains and particles."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats, Variables
from bfcheck.base.errors import FitError, InputError
from bfcheck.models.base import Model
from bfcheck.models.parameter_source import ParameterSource
from bfcheck.models.problem import Problem
from bfcheck.stan.engines.sampling import BoundModel, SamplerSettings
from bfcheck.store.keys import content_key

_COUNT, _FEWEST = 300, 50
_MOST_EXACT = 30
"""With more parameters, so many exact draws would take far longer than a chain of NUTS."""
_SCOUT = SamplerSettings(chains=1, warmup=100, draws=80, max_treedepth=7)
_DISTANCES = (10, -10, 30, -30, 100, -100)
"""Scouts start this many SDs from the draws, in case the prior has further modes."""
_KEPT_PRIORS = 16
_drawn: dict[str, list[Variables]] = {}
"""An audit asks for the same prior in every simulation."""


class PriorDraws(NamedTuple):
    points: Floats
    """On the posterior's unconstrained scale."""
    is_proper: bool
    """If not, the parameters that lack a proper prior were drawn near 0."""


def draw_from_prior(problem: Problem) -> PriorDraws:
    """Raises `FitError` with the reason if there are none to be had."""
    try:
        prior, is_proper = problem.model.rough_prior(problem.data)
        source, posterior = ParameterSource(prior, dict(problem.data)), problem.bind()
        draws = _draws(source, len(posterior.coordinates()))
        points = np.concatenate([posterior.unconstrain(each) for each in draws])
    except InputError as error:
        raise FitError(error.why) from None
    except FitError:
        raise FitError("its prior cannot be sampled") from None
    points = points[np.isfinite(points).all(axis=1)]
    if len(points) < _FEWEST:
        raise FitError("its prior cannot be sampled")
    return PriorDraws(points, is_proper)


def _draws(source: ParameterSource[Model], dimension: int) -> list[Variables]:
    """They depend on the prior alone, so it does not matter which process has kept them."""
    prior = source.model
    read = {name: source.data.get(name) for name in prior.data_names if prior.depends_on(name)}
    if (key := content_key(prior.digest, prior.engine, read)) not in _drawn:
        if len(_drawn) == _KEPT_PRIORS:
            _drawn.clear()
        rng = np.random.default_rng(0)
        is_exact = dimension <= _MOST_EXACT and source.can_be_exact
        draws = [source.rough_draws(_COUNT, rng) if is_exact else source.rough_chain(_COUNT, rng)]
        if prior.may_have_several_modes or not is_exact:
            draws += _scouts(prior.non_centred().bind(source.data, 1), draws[0], rng)
        _drawn[key] = draws
    return _drawn[key]


def _scouts(prior: BoundModel, draws: Variables, rng: np.random.Generator) -> Iterator[Variables]:
    """Finds the modes that NUTS does not reach, or that have too little weight to be drawn."""
    points = prior.unconstrain(draws)
    if not len(points := points[np.isfinite(points).all(axis=1)]):
        return
    low, centre, high = np.quantile(points, [0.16, 0.5, 0.84], axis=0)
    spread, signs = (high - low) / 2 + 1e-8, rng.choice([-1, 1], centre.size)
    lowest = prior.log_density(points).min()
    for number, distance in enumerate(_DISTANCES, 1):
        start = (centre + distance * signs * spread)[np.newaxis]
        settings = replace(_SCOUT, init=start, first_chain=number, inverse_metric=spread**2)
        with suppress(FitError):
            chain = prior.sample(settings)
            if np.median(chain.log_density) > lowest - 10:  # Or else it is lost.
                yield chain.variables(np.arange(_SCOUT.draws))
