"""Parameter values at which to examine a likelihood, and the engine's density at them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from bfcheck.base.arrays import Data, Variables
from bfcheck.base.errors import FitError, InputError
from bfcheck.models.stan import StanModel
from bfcheck.stan.engines.sampling import BoundModel, SamplerSettings
from bfcheck.stan.language.program import Program
from bfcheck.stan.rewrites.editing import without_blocks

_COUNT, _APART = 10, 8
_CHAIN = SamplerSettings(chains=1, warmup=150, draws=_COUNT * _APART, max_treedepth=8)


def bind_quickly(model: StanModel, program: Program, data: Mapping[str, Any]) -> BoundModel:
    """Binds a rewrite with all its constants, on the engine that compiles nothing if that can."""
    with suppress(InputError):
        return StanModel(program).with_all_constants().bind(data, 1)
    return model.rewritten(program).with_all_constants().bind(data, 1)


def _each(variables: Variables, count: int) -> list[Data]:
    return [{name: values[at] for name, values in variables.items()} for at in range(count)]


def _draws(bound: BoundModel) -> list[Data]:
    return _each(bound.sample(_CHAIN).variables(np.arange(_COUNT) * _APART), _COUNT)


def prior_points(model: StanModel, data: Data) -> list[Data]:
    """Returns draws from the prior, and then values near 0 in case those all overflow."""
    if not model.parameters:
        return [{}] * _COUNT
    found: list[Data] = []
    with suppress(InputError, FitError):
        found += _draws(model.rough_prior(data)[0].bind(data, 1))
    with suppress(InputError):
        bare = without_blocks(
            model.source, "transformed parameters", "model", "generated quantities"
        )
        bound = StanModel(bare).bind(data, 1)
        points = np.random.default_rng(0).uniform(-1, 1, (_COUNT, len(bound.coordinates())))
        found += _each(bound.variables(points), _COUNT)
    return found


def posterior_points(model: StanModel, data: Data) -> list[Data]:
    with suppress(InputError, FitError):
        return _draws(bind_quickly(model, model.source, data))
    return []
