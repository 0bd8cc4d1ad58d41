"""A PyMC model's density and transforms, as functions of one vector of unconstrained values."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pymc
import pytensor
import pytensor.tensor as pt

from bfcheck.base.arrays import Bools, Floats


class PymcDensity:
    def __init__(self, model: Any) -> None:
        self.model, self.variables = model, list(model.free_RVs)
        self._values = [model.rvs_to_values[each] for each in self.variables]
        outputs = [self._forward(each) for each in self.variables]
        self._to_unconstrained = pytensor.function(
            self.variables, outputs, on_unused_input="ignore", allow_input_downcast=True
        )

    def _forward(self, variable: Any) -> Any:
        """A bound may depend on other variables, so all are transformed together."""
        transform = self.model.rvs_to_transforms[variable]
        return transform.forward(variable, *variable.owner.inputs) if transform else variable + 0

    def unconstrain(self, draw: Mapping[str, Any]) -> Floats:
        with np.errstate(all="ignore"):
            parts = self._to_unconstrained(*(draw[each.name] for each in self.variables))
        return np.concatenate([np.ravel(each) for each in parts])

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Each variable's shape on the unconstrained scale."""
        start = self.model.initial_point(random_seed=0)
        pairs = zip(self.variables, self._values, strict=True)
        return {variable.name: start[value.name].shape for variable, value in pairs}

    @cached_property
    def slices(self) -> dict[str, slice]:
        ends = np.cumsum([0, *(np.prod(each, dtype=int) for each in self.shapes.values())])
        return {name: slice(*ends[at : at + 2]) for at, name in enumerate(self.shapes)}

    @property
    def size(self) -> int:
        return max(each.stop for each in self.slices.values())

    @cached_property
    def _terms(self) -> Any:
        """Gives the log prior of each variable with its Jacobian, and then all the rest."""
        model = self.model
        others = [*model.observed_RVs, *model.potentials]
        terms = [each.sum() for each in model.logp([*self.variables, *others], sum=False)]
        rest = pt.sum(terms[len(self.variables) :]) if others else 0.0
        output = pt.stack([*terms[: len(self.variables)], rest])
        return model.compile_fn(
            output, inputs=self._values, point_fn=False, on_unused_input="ignore"
        )

    @cached_property
    def _angles(self) -> Bools:
        found = np.zeros(self.size, dtype=bool)
        for each in self.variables:
            transform = self.model.rvs_to_transforms[each]
            found[self.slices[each.name]] = transform is pymc.distributions.transforms.circular
        return found

    def terms(self, points: Floats) -> Floats:
        """Returns a row for each point, with −∞ where the density cannot be evaluated."""
        rows = np.full((len(points), len(self.variables) + 1), -np.inf)
        parts = [
            points[:, at].reshape(len(points), *self.shapes[x]) for x, at in self.slices.items()
        ]
        # PyMC repeats an angle's density round the circle without end. Only one turn counts.
        is_inside = (np.abs(points[:, self._angles]) <= np.pi).all(axis=1)
        for row in np.flatnonzero(is_inside):
            with np.errstate(all="ignore"), suppress(ValueError):
                rows[row] = self._terms(*(each[row] for each in parts))
        return np.where(np.isnan(rows), -np.inf, rows)

    def log_density(self, points: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            values = self.terms(points).sum(axis=1)
        return np.where(np.isnan(values), -np.inf, values)
