"""A `bridgestan.StanModel` at many points, whichever engine made it.

These call the model's C functions as its own methods do, but check the array once and not at
each point, which is most of the cost for a small model.
"""

import ctypes
from typing import Any

import numpy as np

from bfcheck.arrays import Bools, Floats


def _call_on_rows(
    model: Any, name: str, points: Floats, width: int, *more: Any
) -> tuple[Floats, Bools]:
    """The output of each call, and whether it failed. Both of the function's flags are true."""
    points = np.ascontiguousarray(points, dtype=np.float64)
    if points.shape[1] != model.param_unc_num():
        raise ValueError(f"{points.shape[1]} coordinates for {model.param_unc_num()} parameters")
    function, pointer = model.stanlib[name], ctypes.c_void_p
    function.argtypes = [pointer, ctypes.c_bool, ctypes.c_bool, *[pointer] * (3 + len(more))]
    rows = np.empty((len(points), width))
    handle, source, target, step = (
        model.model,
        points.ctypes.data,
        rows.ctypes.data,
        8 * points.shape[1],
    )
    failed = [
        function(handle, True, True, source + row * step, target + row * 8 * width, *more, None)
        for row in range(len(points))
    ]
    return rows, np.array(failed, dtype=bool)


def log_densities(model: Any, points: Floats) -> Floats:
    """−∞ wherever BridgeStan raises or gives NaN."""
    rows, failed = _call_on_rows(model, "bs_log_density", points, 1)
    return np.where(failed | np.isnan(rows[:, 0]), -np.inf, rows[:, 0])


def constrained(model: Any, points: Floats, rng: Any) -> tuple[Floats, Bools]:
    """Parameters, transformed parameters and generated quantities, and the rows that failed."""
    width = model.param_num(include_tp=True, include_gq=True)
    return _call_on_rows(model, "bs_param_constrain", points, width, rng.ptr)
