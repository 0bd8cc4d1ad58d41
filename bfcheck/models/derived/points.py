"""Parameter values at which to examine a model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError, InputError
from bfcheck.models.parameter_source import ParameterSource
from bfcheck.models.stan import StanModel
from bfcheck.stan.engines.sampling import SamplerSettings, one_by_one
from bfcheck.stan.rewrites.editing import only_declarations, without_blocks

_PRIOR_DRAWS = 10
_POSTERIOR_DRAWS, _APART = 24, 3
_PILOT = SamplerSettings(
    chains=2, warmup=100, draws=_POSTERIOR_DRAWS * _APART // 2, max_treedepth=7, init=1.0
)
_MANY_CHAINS = 16
_LOWER_MODE = 5
"""A chain whose log density lies further than this below the best one's is left out."""


class Points(NamedTuple):
    """Where a likelihood is measured. There are spare ones, since some may overflow."""

    prior: Sequence[Data]
    fitted: Sequence[Data] = ()
    """Draws from the posterior."""
    used: int = 6
    """How many of each kind to use."""


def prior_points(model: StanModel, data: Data) -> list[Data]:
    """Returns draws from the prior, and then values near 0 in case those all overflow."""
    if not model.parameters:
        return [{}] * _PRIOR_DRAWS
    found: list[Data] = []
    with suppress(InputError, FitError):
        prior = ParameterSource(model.rough_prior(data)[0], data)
        draws = prior.rough_draws(_PRIOR_DRAWS, np.random.default_rng(0))
        found += one_by_one(draws, len(next(iter(draws.values()), ())))
    with suppress(InputError):
        bound = StanModel(only_declarations(model.source)).bind(data, 1)
        shape = _PRIOR_DRAWS, len(bound.coordinates())
        points = np.random.default_rng(0).uniform(-1, 1, shape)
        found += one_by_one(bound.variables(points), _PRIOR_DRAWS)
    return found


def posterior_points(model: StanModel, data: Data, *, is_thorough: bool = False) -> list[Data]:
    """Returns rough draws from short chains, which take turns. It is empty if they cannot run.

    With `is_thorough`, many chains set out far apart, so that another mode shows too.
    """
    if not model.parameters:
        return [{}]
    if model.sides:
        sides = (posterior_points(each, data, is_thorough=is_thorough) for each in model.sides)
        return [x for turn in zip_longest(*sides) for x in turn if x][:_POSTERIOR_DRAWS]
    with suppress(InputError, FitError):
        program = without_blocks(model.source, "generated quantities")
        settings = replace(_PILOT, chains=_MANY_CHAINS, init=3.0) if is_thorough else _PILOT
        chains = model.bind_quickly(program, data).sample(settings)
        levels, dimension = chains.log_density.mean(axis=1), chains.points.shape[-1]
        kept = np.flatnonzero(levels >= levels.max() - _LOWER_MODE - np.sqrt(dimension))
        steps = np.arange(settings.draws)[::-_APART, np.newaxis]
        positions = (steps + settings.draws * kept).ravel()[:_POSTERIOR_DRAWS]
        return one_by_one(chains.variables(positions), positions.size)
    return []
