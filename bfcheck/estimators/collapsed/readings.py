"""The ways to divide a model's parameters into effects and hyperparameters."""

from collections.abc import Iterator

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.models.effects.priors import has_group_effects
from bfcheck.models.effects.reading import read_effects
from bfcheck.models.effects.structure import Effects
from bfcheck.models.problem import Problem
from bfcheck.models.stan import StanModel
from bfcheck.store.keys import content_key

_KEPT, _MOST_MOVED = 16, 3
_read: dict[str, Effects | None] = {}
"""An audit asks for the same effects in every simulation."""


def readings_of(problem: Problem) -> Iterator[Effects]:
    """A second one makes hyperparameters of a few coefficients, whose priors may have any shape."""
    model = problem.model
    if not (isinstance(model, StanModel) and has_group_effects(model.factorisation)):
        return
    data = model.conform(problem.data)
    if first := _effects(model, data, []):
        yield first
        others = np.array(list(first.variables))[first.variable_numbers[~first.is_normal]]
        if 0 < others.size <= _MOST_MOVED and (second := _effects(model, data, others.tolist())):
            yield second


def _effects(model: StanModel, data: Data, hyperparameters: list[str]) -> Effects | None:
    for outcomes in (model.factorisation.outcomes, set()):
        fixed = {name: np.shape(x) if name in outcomes else x for name, x in data.items()}
        if (key := content_key(model.digest, fixed, hyperparameters)) not in _read:
            if len(_read) == _KEPT:
                _read.clear()
            _read[key] = read_effects(model, data, outcomes, hyperparameters)
        if _read[key]:
            return _read[key]
    return None
