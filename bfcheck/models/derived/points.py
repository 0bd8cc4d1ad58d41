"""Parameter values at which to examine a likelihood."""

from contextlib import suppress

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError, InputError
from bfcheck.models.parameter_source import ParameterSource
from bfcheck.models.stan import StanModel
from bfcheck.stan.engines.sampling import SamplerSettings, one_by_one
from bfcheck.stan.rewrites.editing import only_declarations

_COUNT, _APART = 10, 8
_CHAIN = SamplerSettings(chains=1, warmup=150, draws=_COUNT * _APART, max_treedepth=8)


def prior_points(model: StanModel, data: Data) -> list[Data]:
    """Returns draws from the prior, and then values near 0 in case those all overflow."""
    if not model.parameters:
        return [{}] * _COUNT
    found: list[Data] = []
    with suppress(InputError, FitError):
        prior = ParameterSource(model.rough_prior(data)[0], data)
        draws = prior.rough_draws(_COUNT, np.random.default_rng(0))
        found += one_by_one(draws, len(next(iter(draws.values()), ())))
    with suppress(InputError):
        bound = StanModel(only_declarations(model.source)).bind(data, 1)
        points = np.random.default_rng(0).uniform(-1, 1, (_COUNT, len(bound.coordinates())))
        found += one_by_one(bound.variables(points), _COUNT)
    return found


def posterior_points(model: StanModel, data: Data) -> list[Data]:
    with suppress(InputError, FitError):
        chain = model.bind_quickly(model.source, data).sample(_CHAIN)
        return one_by_one(chain.variables(np.arange(_COUNT) * _APART), _COUNT)
    return []
