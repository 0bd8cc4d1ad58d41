"""Measures whether one more group, which no row has, changes a program's likelihood.

The log likelihood is what the log density gains when every row is given twice. In a race or a
choice rule the new group is a rival: it takes probability from the others, even if all are alike.
"""

from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.base.errors import InputError
from bfcheck.models.groups.probe import CodedColumns, probe
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.rows import row_axes, row_sizes
from bfcheck.stan.language.sizes import shape_of

_ROUNDING, _NEGLIGIBLE = 1e-12, 1e-7


class Enlarging(NamedTuple):
    columns: CodedColumns
    only_as_rival: bool
    """Whether other changes are harmless, such as that of the groups' mean."""

    def is_harmless(self, model: StanModel, data: Data) -> bool:
        size, rng = self.columns.size, np.random.default_rng(1)
        if size not in model.data_names:
            return True
        try:
            model, larger, found = probe(model, data | {size: data[size] + 1}, rng)
            smaller = larger | {size: data[size]}
            points = [_all_alike(model, values, smaller) for values, _ in found]
            if not self.only_as_rival:
                points += (values for values, _ in found)
            with_group = self._log_densities(model, larger, points)
            without = self._log_densities(model, smaller, points)
        except InputError:
            # The program fixes the number itself, or has a fault that its fit will name.
            return True
        densities = np.column_stack([with_group, without])
        densities = densities[np.isfinite(densities).all(axis=1)]
        gains = densities @ [-1, 1, 1, -1]
        allowed = _NEGLIGIBLE + _ROUNDING * np.abs(densities).sum(axis=1)
        return bool(np.all(np.abs(gains) <= allowed))

    def _log_densities(self, model: StanModel, data: Data, points: list[Data]) -> Floats:
        """With each row once and twice. Each parameter is cut to the size that the data give it."""
        declared = model.source.syntax.declared("parameters")
        parts = {name: tuple(map(slice, shape_of(each, data))) for name, each in declared.items()}
        once, twice = model.bind(data, 1), model.bind(self._doubled(model, data), 1)
        found = []
        for point in points:
            values = {name: np.asarray(each)[parts[name]] for name, each in point.items()}
            found.append([each.log_density_at(values, jacobian=True) for each in (once, twice)])
        return np.array(found)

    def _doubled(self, model: StanModel, data: Data) -> Data:
        declared, doubled = model.source.syntax.declared("data"), dict(data)
        for rows in row_sizes(declared, self.columns.codes):
            if rows in data:
                doubled[rows] = 2 * data[rows]
            for name, declaration in declared.items():
                for axis in row_axes(declaration, [rows]):
                    doubled[name] = np.concatenate([doubled[name]] * 2, axis)
        return doubled


def _all_alike(model: StanModel, values: Data, smaller: Data) -> Data:
    """Gives every group the first one's values, along each axis that has grown."""
    alike, declared = dict(values), model.source.syntax.declared("parameters")
    for name, value in values.items():
        sizes = zip(np.shape(value), shape_of(declared[name], smaller), strict=False)
        for axis, (length, before) in enumerate(sizes):
            if before not in (length, None):
                alike[name] = np.take(alike[name], np.zeros(length, int), axis)
                if declared[name].base.startswith("sum_to_zero"):
                    alike[name] = np.zeros_like(value)
    return alike
