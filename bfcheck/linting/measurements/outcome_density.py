"""A program's log density as a function of its outcomes, at fixed parameters."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from bfcheck.base.arrays import Data, Floats, Ints
from bfcheck.base.errors import InputError
from bfcheck.linting.measurements.points import Bind
from bfcheck.stan.engines.sampling import BoundModel
from bfcheck.stan.factors.likelihood import Likelihood
from bfcheck.stan.language.program import Program
from bfcheck.stan.rewrites.editing import without_blocks
from bfcheck.stan.rewrites.outcomes import with_free_outcomes, with_unbounded_data

_VALUES_AT_ONCE = 2_000_000


class Setting:
    """The data and parameters at which a likelihood is measured. Its outcomes are in one row."""

    def __init__(self, bind: Bind, likelihood: Likelihood, data: Data, points: Floats) -> None:
        self.bind, self.likelihood, self.data, self.points = bind, likelihood, data, points
        self.shapes = {name: np.shape(data[name]) for name in likelihood.outcomes}
        self.row = np.concatenate([[], *(np.ravel(data[name]) for name in self.shapes)])
        declared = likelihood.flow.data
        self.is_integer = np.repeat(
            [declared[name].base == "int" for name in self.shapes], self._sizes
        ).astype(bool)
        bare = without_blocks(
            likelihood.terms.program, "transformed parameters", "model", "generated quantities"
        )
        self.jacobian = bind(bare, data).log_density(points)
        """What the parameters' constraints add at each point, which is no part of a likelihood."""

    @property
    def _sizes(self) -> list[int]:
        return [int(np.prod(shape)) for shape in self.shapes.values()]

    def split(self, row: Floats) -> dict[str, Floats]:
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

    def __init__(self, setting: Setting, program: Program) -> None:
        self.setting = setting
        self._program = with_unbounded_data(program)
        self.observed = setting.value(program)

    def at(self, row: Floats) -> Floats:
        """Returns the log density at each point, or −∞ if these outcomes are impossible."""
        if self._free:
            return self._freely(self._free, row[np.newaxis])[0]
        return self._rebuilt(row)

    def with_each(self, elements: Ints, values: Floats) -> Floats:
        """Sets one element at a time to its value. Returns the densities as [change, point]."""
        row = self.setting.row
        found: list[Floats] = [np.empty((0, len(self.observed)))]
        step = max(1, _VALUES_AT_ONCE // (row.size + self.setting.points.shape[1]))
        for start in range(0, elements.size, step):
            chosen = slice(start, start + step)
            rows = np.tile(row, (elements[chosen].size, 1))
            rows[np.arange(len(rows)), elements[chosen]] = values[chosen]
            found.append(
                self._freely(self._free, rows)
                if self._free
                else np.array(list(map(self._rebuilt, rows)))
            )
        return np.concatenate(found)

    @property
    def is_quick(self) -> bool:
        return self._free is not None

    def gradient(self, row: Floats) -> Floats:
        """Returns the gradient in the outcomes, as [point, element]. It needs `is_quick`."""
        assert self._free
        model, order = self._free
        points = self.setting.points
        rows = np.hstack([points, np.tile(row[order], (len(points), 1))])
        return model.gradient(rows)[:, points.shape[1] :][:, np.argsort(order)]

    def _rebuilt(self, row: Floats) -> Floats:
        setting = self.setting
        with suppress(InputError):
            model = setting.bind(self._program, setting.data | setting.split(row))
            if len(model.coordinates()) == setting.points.shape[1]:
                return model.log_density(setting.points) - setting.jacobian
        return np.full(len(setting.points), -np.inf)

    def _freely(self, free: tuple[BoundModel, Ints], rows: Floats) -> Floats:
        model, order = free
        return np.transpose(
            [
                model.log_density(np.hstack([np.tile(point, (len(rows), 1)), rows[:, order]]))
                - jacobian
                for point, jacobian in zip(self.setting.points, self.setting.jacobian, strict=True)
            ]
        )

    @cached_property
    def _free(self) -> tuple[BoundModel, Ints] | None:
        """The model whose last coordinates are the outcomes, and the order that they come in."""
        setting, likelihood = self.setting, self.setting.likelihood
        fixed = likelihood.standardises
        try:
            program = with_free_outcomes(self._program, setting.shapes, fixes_summaries=fixed)
            model = setting.bind(program, setting.data)
        except InputError:
            return None
        positions = setting.split(np.arange(setting.row.size, dtype=float))
        order = np.concatenate([_as_coordinates(likelihood, *each) for each in positions.items()])
        free = model, order.astype(int)
        # Integer division, or a count made in `transformed data`, would make it another density.
        rows = np.array([setting.row, np.roll(setting.row, 1)])
        expected = [self.observed, self._rebuilt(rows[1])][: 1 if fixed else 2]
        found = self._freely(free, rows[: len(expected)])
        is_bounded = likelihood.reads_outcome(*likelihood.flow.parameters.values())
        return (
            free
            if np.allclose(
                found[: 1 if is_bounded else 2], expected[: 1 if is_bounded else 2], rtol=1e-9
            )
            else None
        )


def _as_coordinates(likelihood: Likelihood, name: str, values: Floats) -> Floats:
    """Flattens as Stan does: arrays by their last index, and each matrix by columns."""
    is_matrix = likelihood.flow.data[name].type.base == "matrix"
    return np.ravel(np.swapaxes(values, -1, -2) if is_matrix else values)
