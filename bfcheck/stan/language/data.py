"""Checks and converts data by a program's declarations, before any engine sees them.

The embedded engine would accept an array of the wrong shape and the right size, and scramble it.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError, suggest
from bfcheck.stan.language.expressions import unparse
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.size_limits import refuse_large_variables
from bfcheck.stan.language.sizes import evaluate, shape_of
from bfcheck.stan.language.syntax import Declaration

GIVE_DATA = "Give it under `data`, or have the simulator return it."
GIVE_OBSERVED = "Give it in `--data FILE`, or under `data`."
_LARGEST_INT = 2**31 - 1


def conform(program: Program, data: Mapping[str, Any], fix_if_missing: str = GIVE_DATA) -> Data:
    """Returns the declared variables only, each with its declared type and shape."""
    declared = program.syntax.declared("data")
    conformed: Data = {}
    for name, declaration in declared.items():
        try:
            if name not in data:
                why = "is declared here but is not in the data"
                fix = suggest(name, data.keys() - declared.keys()) or fix_if_missing
                raise InputError(why, fix=fix)
            conformed[name] = _conform_variable(declaration, data[name], conformed)
        except InputError as error:
            place = program.place_at(declaration.start)
            raise InputError(f"`{name}` {error.why}", *place, error.fix) from None
    refuse_large_variables(program, conformed)
    return conformed


def _conform_variable(declaration: Declaration, value: Any, earlier: Data) -> Any:
    if declaration.base == "tuple" or declaration.base.startswith("complex"):
        return value  # Only CmdStan runs these, and it checks them itself.
    array = _numbers(value)
    shape = shape_of(declaration, earlier)
    known = [size for size in shape if size is not None and size >= 0]
    if len(known) == len(shape) and array.size == math.prod(known) <= 1:
        # R writes a scalar as [1], a vector of one as a scalar, and any empty array as [].
        array = array.reshape(known)
    if array.ndim != len(shape) or any(
        size not in (None, given) for size, given in zip(shape, array.shape, strict=True)
    ):
        raise InputError(
            f"has {_describe(array.shape)}, but `{unparse(declaration.written_type)}` "
            f"needs {_describe(shape)}",
            fix="Make the data and the declaration agree. Rows come first.",
        )
    if declaration.base == "int":
        if (wrong := (array != np.round(array)) | ~(np.abs(array) <= _LARGEST_INT)).any():
            why = f"is declared `int` but holds {array[wrong].flat[0]:g}"
            fix = "Give whole numbers that fit in 32 bits, or declare it `real`."
            raise InputError(why, fix=fix)
        array = array.astype(np.int64)
    for side, expression in declaration.bounds.items():
        bound = evaluate(expression, earlier)
        if (
            bound is not None
            and (wrong := ~(array >= bound if side == "lower" else array <= bound)).any()
        ):
            why = f"holds {array[wrong].flat[0]:g}, outside its bound {side}={bound:g}"
            fix = "Make the data and the declaration agree. Stan counts from 1."
            raise InputError(why, fix=fix)
    return array if array.ndim else array.item()


def _numbers(value: Any) -> Any:
    try:
        array = np.asarray(value)
        # NumPy would read a missing value as NaN.
        if array.dtype == object and any(each is None for each in array.flat):
            raise ValueError("it has a missing value (null)")
        if array.dtype.kind == "U" and "NA" in array:
            raise ValueError("it has a missing value (NA)")
        return array.astype(np.float64)
    except (ValueError, TypeError, OverflowError) as error:
        why = "its rows differ in length" if "inhomogeneous" in str(error) else error
        raise InputError(
            f"is not a number or a rectangular array of numbers: {why}",
            fix="Stan takes no text and no missing values.",
        ) from None


def _describe(shape: tuple[int | None, ...]) -> str:
    sizes = " × ".join("?" if size is None else str(size) for size in shape)
    return f"shape {sizes}" if shape else "a single value"


def with_placeholders(program: Program, data: Mapping[str, Any]) -> Data:
    """Returns the data with a harmless value for each declared variable that it lacks."""
    filled = dict(data)
    for name, declaration in program.syntax.declared("data").items():
        if name not in filled:
            bounds = {side: evaluate(each, filled) for side, each in declaration.bounds.items()}
            value = np.clip(1.0, bounds.get("lower"), bounds.get("upper"))
            shape = [size or 0 for size in shape_of(declaration, filled)]
            filled[name] = (
                np.full(shape, value) if shape else int(value) if value % 1 == 0 else value
            )
    return filled


def with_overrides(program: Program, data: Mapping[str, Any], overrides: Mapping[str, Any]) -> Data:
    """Returns the data with `overrides` in place, and arrays cut to sizes such as `{N: 0}`."""
    merged = {**data, **overrides}
    for name, declaration in program.syntax.declared("data").items():
        shape = shape_of(declaration, merged)
        if name in data and name not in overrides and shape and np.ndim(data[name]) == len(shape):
            merged[name] = np.asarray(data[name])[tuple(slice(size) for size in shape)]
    return merged
