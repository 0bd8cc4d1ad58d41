"""Evaluates a `bridgestan.StanModel` at many points, whichever engine made it.

These call the model's C functions as its own methods do, but check the array once and not at
each point, which is most of the cost for a small model.
"""

import ctypes
from itertools import repeat
from typing import Any

import numpy as np

from bfcheck.base.arrays import Bools, Floats


def _call_on_rows(
    model: Any, name: str, points: Floats, widths: tuple[int, ...], *more: Any
) -> tuple[Floats, Bools]:
    """Calls a C function on each point, with both flags true. Returns outputs and failures.

    The function writes arrays of these widths, which lie side by side in a row of the output.
    """
    points = np.ascontiguousarray(points, dtype=np.float64)
    if points.shape[1] != model.param_unc_num():
        raise ValueError(f"{points.shape[1]} coordinates for {model.param_unc_num()} parameters")
    function, pointer = model.stanlib[name], ctypes.c_void_p
    pointers = [pointer] * (2 + len(widths) + len(more))
    function.argtypes = [pointer, ctypes.c_bool, ctypes.c_bool, *pointers]
    rows, numbers = np.empty((len(points), sum(widths))), np.arange(len(points))
    addresses = [points.ctypes.data + 8 * points.shape[1] * numbers] + [
        rows.ctypes.data + 8 * (sum(widths[:at]) + rows.shape[1] * numbers)
        for at in range(len(widths))
    ]
    constants = [repeat(each) for each in (model.model, True, True, *more, None)]
    columns = (each.tolist() for each in addresses)
    failed = map(function, *constants[:3], *columns, *constants[3:])
    return rows, np.fromiter(failed, dtype=bool)


def log_densities(model: Any, points: Floats) -> Floats:
    """Returns the log density at each point, or −∞ wherever BridgeStan raises or gives NaN."""
    rows, failed = _call_on_rows(model, "bs_log_density", points, (1,))
    return np.where(failed | np.isnan(rows[:, 0]), -np.inf, rows[:, 0])


def with_gradients(model: Any, points: Floats) -> tuple[Floats, Floats]:
    """Returns `log_densities` and the gradients, with a row of NaN wherever BridgeStan raises."""
    rows, failed = _call_on_rows(model, "bs_log_density_gradient", points, (1, points.shape[1]))
    rows[failed] = np.nan
    return np.where(np.isnan(rows[:, 0]), -np.inf, rows[:, 0]), rows[:, 1:]


def constrained(model: Any, points: Floats, rng: Any) -> tuple[Floats, Bools]:
    """Returns all of the model's variables at each point, and whether that point failed."""
    width = model.param_num(include_tp=True, include_gq=True)
    return _call_on_rows(model, "bs_param_constrain", points, (width,), rng.ptr)
