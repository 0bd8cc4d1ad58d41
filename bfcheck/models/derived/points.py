"""Parameter values at which to examine a model."""

from collections.abc import Sequence
from contextlib import suppress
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


def posterior_points(model: StanModel, data: Data) -> list[Data]:
    """Returns rough draws from short chains, which take turns. It is empty if they cannot run."""
    if not model.parameters:
        return [{}]
    with suppress(InputError, FitError):
        program = without_blocks(model.source, "generated quantities")
        chains = model.bind_quickly(program, data).sample(_PILOT)
        positions = np.arange(_POSTERIOR_DRAWS).reshape(_PILOT.chains, -1)[:, ::-1].T.ravel()
        return one_by_one(chains.variables(positions * _APART), _POSTERIOR_DRAWS)
    return []
