"""A program's log density as a function of its outcomes, at fixed parameters."""

import math
from contextlib import suppress
from functools import cache, cached_property

import numpy as np

from bfcheck.base.arrays import Data, Floats, Ints
from bfcheck.base.errors import InputError
from bfcheck.base.work import spend
from bfcheck.linting.measurements.points import Bind
from bfcheck.stan.engines.sampling import BoundModel
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.factors.likelihood import Likelihood
from bfcheck.stan.language.program import Program
from bfcheck.stan.rewrites.editing import only_declarations
from bfcheck.stan.rewrites.outcomes import with_free_outcomes, with_unbounded_data

VALUES_AT_ONCE = 2_000_000
_VALUES_IN_A_UNIT, _WORK_OF_BUILDING = 100, 100


class Testbed:
    """The data and parameters at which a likelihood is measured. Its outcomes are in one row."""

    def __init__(
        self, bind: Bind, factorisation: Factorisation, data: Data, points: Floats
    ) -> None:
        self.bind, self.factorisation, self.data, self.points = bind, factorisation, data, points
        self.shapes = {name: np.shape(data[name]) for name in factorisation.likelihood.outcomes}
        self._sizes = [math.prod(shape) for shape in self.shapes.values()]
        self.row = np.concatenate([[], *(np.ravel(data[name]) for name in self.shapes)])
        are_integers = [factorisation.flow.data[name].base == "int" for name in self.shapes]
        self.is_integer = np.repeat(are_integers, self._sizes).astype(bool)

    @cached_property
    def jacobian(self) -> Floats:
        """What the parameters' constraints add at each point, which is no part of a likelihood."""
        bare = only_declarations(self.factorisation.program)
        return self.bind(bare, self.data).log_density(self.points)

    def split(self, row: np.ndarray) -> dict[str, np.ndarray]:
        parts = np.split(row, np.cumsum(self._sizes))
        return {
            name: part.reshape(self.shapes[name])
            for name, part in zip(self.shapes, parts, strict=False)
        }

    def value(self, program: Program) -> Floats:
        """Returns the program's log density at each point, on the data as they are."""
        return self.bind(program, self.data).log_density(self.points) - self.jacobian


class OutcomeDensity:
    """Where the outcomes can be made parameters it is quick, and has a gradient.

    Otherwise each evaluation builds the model again.
    """

    def __init__(self, testbed: Testbed, program: Program) -> None:
        self.testbed = testbed
        self._program = with_unbounded_data(program)
        self.observed = testbed.value(program)
        self._rebuilt_with = cache(self._rebuilt_with_one)

    def at(self, row: Floats) -> Floats:
        """Returns the log density at each point, or −∞ if these outcomes are impossible."""
        if self._free:
            return self._freely(self._free, row)
        return self._rebuilt(row)

    def changes(self, elements: Ints, values: Floats) -> Floats:
        """Returns what each value, given to its element alone, adds at each point."""
        points = range(len(self.observed))
        found = [self.change_at(elements, values, np.full(elements.size, at)) for at in points]
        return np.transpose(found)

    def change_at(self, elements: Ints, values: Floats, points: Ints) -> Floats:
        """Returns the same at one point for each value."""
        testbed, found = self.testbed, np.empty(elements.size)
        if not self._free:
            for at, point in enumerate(points):
                found[at] = self._rebuilt_with(elements[at], values[at])[point]
            return found - self.observed[points]
        (model, order), width = self._free, testbed.points.shape[1]
        spend(elements.size * (1 + testbed.row.size / _VALUES_IN_A_UNIT))
        observed, columns = self._beside_points(testbed.row[order]), width + np.argsort(order)
        batches = math.ceil(elements.size * observed.shape[1] / VALUES_AT_ONCE)
        for chosen in np.array_split(np.arange(elements.size), max(batches, 1)):
            rows = observed[points[chosen]]
            rows[np.arange(chosen.size), columns[elements[chosen]]] = values[chosen]
            found[chosen] = model.log_density(rows)
        return found - (testbed.jacobian + self.observed)[points]

    def _rebuilt_with_one(self, element: int, value: float) -> Floats:
        row = self.testbed.row.copy()
        row[element] = value
        return self._rebuilt(row)

    @property
    def is_quick(self) -> bool:
        return self._free is not None

    def gradient(self, row: Floats) -> Floats:
        """Returns the gradient in the outcomes, as [point, element]. It needs `is_quick`."""
        assert self._free
        model, order = self._free
        slopes = model.gradient(self._beside_points(row[order]))
        return slopes[:, self.testbed.points.shape[1] :][:, np.argsort(order)]

    def _rebuilt(self, row: Floats) -> Floats:
        testbed = self.testbed
        spend(_WORK_OF_BUILDING + row.size)
        with suppress(InputError):
            model = testbed.bind(self._program, testbed.data | testbed.split(row))
            if len(model.coordinates()) == testbed.points.shape[1]:
                return model.log_density(testbed.points) - testbed.jacobian
        return np.full(len(testbed.points), -np.inf)

    def _freely(self, free: tuple[BoundModel, Ints], row: Floats) -> Floats:
        model, order = free
        return model.log_density(self._beside_points(row[order])) - self.testbed.jacobian

    def _beside_points(self, outcomes: Floats) -> Floats:
        points = self.testbed.points
        return np.hstack([points, np.tile(outcomes, (len(points), 1))])

    @cached_property
    def _free(self) -> tuple[BoundModel, Ints] | None:
        """The model whose last coordinates are the outcomes, and the order that they come in."""
        testbed, likelihood = self.testbed, self.testbed.factorisation.likelihood
        fixed = likelihood.standardises
        try:
            program = with_free_outcomes(self._program, testbed.shapes, fixes_summaries=fixed)
            model = testbed.bind(program, testbed.data)
        except InputError:
            return None
        positions = testbed.split(np.arange(testbed.row.size, dtype=float))
        order = np.concatenate([_as_coordinates(likelihood, *each) for each in positions.items()])
        free = model, order.astype(int)
        # Integer division, or a count made in `transformed data`, would make it another density.
        if not np.allclose(self._freely(free, testbed.row), self.observed, rtol=1e-9):
            return None
        if fixed or likelihood.reads_outcome(*likelihood.flow.parameters.values()):
            return free
        other = np.roll(testbed.row, 1)
        is_same = np.allclose(self._freely(free, other), self._rebuilt(other), rtol=1e-9)
        return free if is_same else None


def _as_coordinates(likelihood: Likelihood, name: str, values: Floats) -> Floats:
    """Flattens as Stan does: arrays by their last index, and each matrix by columns."""
    is_matrix = likelihood.flow.data[name].type.base == "matrix"
    return np.ravel(np.swapaxes(values, -1, -2) if is_matrix else values)
