"""Describe the data sets that a network is trained on, and refuse data that differ from them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.disk import sha256
from bfcheck.base.errors import InputError
from bfcheck.records.base import Record

DataSet = Mapping[str, Any]
Inputs = Literal["exchangeable", "raw"]

# Far beyond any real value, and small enough that sums of fourth powers stay finite.
_LARGEST = 1e50
_RETRAIN = "A network holds only for the design it was trained on: simulate with these data fixed."


class ScaledVariable(Record):
    """One named number or array, with a centre and a scale for each of its columns."""

    name: str
    shape: tuple[int | None, ...]
    """The array's shape. Its first length is None if that varies between simulations."""
    centre: tuple[float, ...]
    scale: tuple[float, ...]
    whole: bool
    """Whether every value seen was a whole number."""
    positive: bool
    """Whether the values seen were above zero and were not all whole numbers."""
    levels: tuple[float, ...] = ()
    """The distinct values, if the variable could be a group index."""

    @property
    def width(self) -> int:
        """The number of columns, which is the number of values in one row."""
        return len(self.centre)

    def scaled(self, columns: Floats) -> Floats:
        """Centre and scale values of shape (data sets, columns, rows)."""
        centre, scale = np.array(self.centre)[:, None], np.array(self.scale)[:, None]
        return (columns - centre) / scale


class ArrayTable(Record):
    """Arrays with the same first length, treated as the columns of one data frame."""

    outcomes: tuple[ScaledVariable, ...]
    """The variables that change from one simulation to the next."""
    design: tuple[ScaledVariable, ...]
    """The covariates and group indices, which are the same in every simulation."""
    most_rows: int
    landmarks: tuple[tuple[float, ...], ...] = ()
    """Typical rows of the outcomes. The features include the joint density at each of them."""
    design_digest: str

    @property
    def variables(self) -> tuple[ScaledVariable, ...]:
        return self.outcomes + self.design


class Constant(Record):
    """A value that was fixed throughout training, so the network is valid only for that value."""

    name: str
    shape: tuple[int, ...]
    digest: str


class Layout(Record):
    """Everything that is needed to compute the features of a data set, or to check its shape."""

    inputs: Inputs
    tables: tuple[ArrayTable, ...]
    """The tables, largest first. The rows of the largest count as the data set's observations."""
    scalars: tuple[ScaledVariable, ...]
    constants: tuple[Constant, ...]
    row_count_names: tuple[str, ...]
    """The scalars, such as N, that hold the number of rows."""

    @property
    def variables(self) -> tuple[ScaledVariable, ...]:
        """Every variable that the features read."""
        return self.scalars + tuple(each for table in self.tables for each in table.variables)


def numbers(data: DataSet, name: str) -> Floats:
    """Return one variable of a data set as an array of doubles."""
    if name not in data:
        why = f"The data set has no `{name}`, which the network needs."
        fix = f"Give `{name}` in the observed data and in every model's simulations."
        raise InputError(why, fix=fix)
    try:
        return np.asarray(data[name], dtype=np.float64)
    except (TypeError, ValueError) as error:
        why = f"`{name}` is not a number or a rectangular array of numbers."
        fix = "Reduce the data to numbers with a `summaries` function."
        raise InputError(why, fix=fix) from error


def as_columns(name: str, arrays: Sequence[Floats]) -> Floats:
    """Stack arrays of one shape as (data sets, columns, rows). A scalar is a single cell."""
    stacked = np.array(arrays)
    refuse_nan(name, stacked)
    rows, *cells = stacked.shape[1:] or (1,)
    columns = stacked.reshape(len(stacked), rows, math.prod(cells)).transpose(0, 2, 1)
    return np.ascontiguousarray(columns).clip(-_LARGEST, _LARGEST)


def refuse_nan(name: str, values: Floats) -> None:
    if np.isnan(values).any():
        why = f"`{name}` holds NaN."
        fix = "The network needs complete data: drop or fill the missing values."
        raise InputError(why, fix=fix)


def digest(arrays: Sequence[Floats], *, any_row_order: bool) -> str:
    """Hash arrays that have the same first length, ignoring differences in their last digits."""
    if not arrays:
        return ""
    columns = np.concatenate([as_columns("", [np.nan_to_num(each)])[0] for each in arrays])
    # Adding zero turns −0 into 0, whose bytes differ.
    columns = np.arcsinh(columns).astype("<f4") + np.float32(0)
    if any_row_order and columns.size:
        columns = columns[:, np.lexsort(columns)]
    return sha256(columns.tobytes())[:16]


def check_shape(layout: Layout, data: DataSet) -> None:
    """Raise `InputError` unless `data`, which holds fixed and observed variables, fits `layout`."""
    for variable in layout.variables:
        values = numbers(data, variable.name)
        refuse_other_shape(variable.name, values.shape, variable.shape)
        refuse_nan(variable.name, values)
    for table in layout.tables:
        _refuse_uneven_rows(table, data)
        design = [numbers(data, variable.name) for variable in table.design]
        if digest(design, any_row_order=layout.inputs == "exchangeable") != table.design_digest:
            names = ", ".join(f"`{variable.name}`" for variable in table.design)
            raise InputError(f"The design ({names}) differs from training.", fix=_RETRAIN)
    for constant in layout.constants:
        if constant.name in data:
            values = numbers(data, constant.name)
            refuse_other_shape(constant.name, values.shape, constant.shape)
            if digest([values], any_row_order=False) != constant.digest:
                raise InputError(f"`{constant.name}` differs from training.", fix=_RETRAIN)


def refuse_other_shape(name: str, shape: tuple[int, ...], trained: tuple[int | None, ...]) -> None:
    """Raise `InputError` unless `shape` is `trained`, in which None stands for any length."""
    if len(shape) != len(trained) or any(
        expected not in (None, length) for length, expected in zip(shape, trained, strict=True)
    ):
        raise InputError(
            f"`{name}` has shape {shape}, but the network is trained on shape "
            f"{str(trained).replace('None', 'any')}.",
            fix="Simulate data of the same shape as the observed data.",
        )


def _refuse_uneven_rows(table: ArrayTable, data: DataSet) -> None:
    first, *others = (variable.name for variable in table.variables)
    rows = len(numbers(data, first))
    for name in others:
        if (length := len(numbers(data, name))) != rows:
            why = f"`{name}` has {length} rows and `{first}` has {rows}."
            fix = "They had equally many in every simulation, so the data must too."
            raise InputError(why, fix=fix)
