"""What a network's data sets look like, and the units in which their values are measured."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from bfcheck.arrays import Floats
from bfcheck.errors import InputError

DataSet = Mapping[str, Any]
Inputs = Literal["exchangeable", "raw"]

# Far beyond any real value, and small enough that sums of fourth powers stay finite.
_LARGEST = 1e50


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Variable(_Frozen):
    """One named number or array, with a centre and a scale for each of its columns."""

    name: str
    shape: tuple[int | None, ...]
    """The first length is None where it varies between simulations."""
    centre: tuple[float, ...]
    scale: tuple[float, ...]
    whole: bool
    """Whether every value seen was a whole number."""
    positive: bool
    """Whether the values seen were measurements above zero."""
    levels: tuple[float, ...] = ()
    """The labels, where the variable may be a group index."""

    @property
    def width(self) -> int:
        return len(self.centre)

    def scaled(self, columns: Floats) -> Floats:
        """Values of shape (data sets, columns, rows), in this variable's units."""
        centre, scale = np.array(self.centre)[:, None], np.array(self.scale)[:, None]
        return (columns - centre) / scale


class Table(_Frozen):
    """The variables that share a first axis, and so form rows together."""

    outcomes: tuple[Variable, ...]
    design: tuple[Variable, ...]
    """Covariates and group indices, the same in every simulation."""
    most_rows: int
    landmarks: tuple[tuple[float, ...], ...] = ()
    """Typical rows of several outcomes, near which the features measure the density."""
    design_digest: str

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.outcomes + self.design


class Constant(_Frozen):
    """A value that was fixed throughout training. The network holds for no other."""

    name: str
    shape: tuple[int, ...]
    digest: str


class Layout(_Frozen):
    """All that is needed to turn a data set into a network's input."""

    inputs: Inputs
    tables: tuple[Table, ...]
    """The largest comes first; its rows are the rows of the data set."""
    scalars: tuple[Variable, ...]
    constants: tuple[Constant, ...]
    row_count_names: tuple[str, ...]
    """The scalars, such as N, that hold the number of rows."""

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Every variable that the features read."""
        return self.scalars + tuple(each for table in self.tables for each in table.variables)


def numbers(data: DataSet, name: str) -> Floats:
    """One variable of a data set as an array of doubles."""
    if name not in data:
        raise InputError(
            f"The data set has no `{name}`, which the network needs.",
            fix=f"Give `{name}` in the observed data and in every model's simulations.",
        )
    try:
        return np.asarray(data[name], dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"`{name}` is not a number or a rectangular array of numbers.",
            fix="Reduce the data to numbers with a `summaries` function.",
        ) from error


def as_columns(name: str, arrays: Sequence[Floats]) -> Floats:
    """Arrays of one shape as (data sets, columns, rows); a scalar is one row of one column."""
    stacked = np.array(arrays)
    refuse_nan(name, stacked)
    rows, *cells = stacked.shape[1:] or (1,)
    columns = stacked.reshape(len(stacked), rows, math.prod(cells)).transpose(0, 2, 1)
    return np.ascontiguousarray(columns).clip(-_LARGEST, _LARGEST)


def refuse_nan(name: str, values: Floats) -> None:
    if np.isnan(values).any():
        raise InputError(
            f"`{name}` holds NaN.",
            fix="The network needs complete data: drop or fill the missing values.",
        )


def digest(arrays: Sequence[Floats], *, any_row_order: bool) -> str:
    """A fingerprint of arrays that share their rows, blind to rounding in the last digits."""
    if not arrays:
        return ""
    columns = np.concatenate([as_columns("", [np.nan_to_num(each)])[0] for each in arrays])
    # Adding zero turns −0 into 0, whose bytes differ.
    columns = np.arcsinh(columns).astype("<f4") + np.float32(0)
    if any_row_order and columns.size:
        columns = columns[:, np.lexsort(columns)]
    return hashlib.sha256(columns.tobytes()).hexdigest()[:16]
