"""Evaluates a `bridgestan.StanModel` at many points, whichever engine made it.

These call the model's C functions as its own methods do, but check the array once and not at
each point, which is most of the cost for a small model.
"""

import ctypes
from contextlib import suppress
from typing import Any

import numpy as np

from bfcheck.arrays import Bools, Floats


def _call_on_rows(
    model: Any, name: str, points: Floats, width: int, *more: Any
) -> tuple[Floats, Bools]:
    """Calls a C function on each point, with both flags true. Returns outputs and failures."""
    points = np.ascontiguousarray(points, dtype=np.float64)
    if points.shape[1] != model.param_unc_num():
        raise ValueError(f"{points.shape[1]} coordinates for {model.param_unc_num()} parameters")
    function, pointer = model.stanlib[name], ctypes.c_void_p
    function.argtypes = [pointer, ctypes.c_bool, ctypes.c_bool, *[pointer] * (3 + len(more))]
    rows = np.empty((len(points), width))
    handle, step = model.model, 8 * points.shape[1]
    source, target = points.ctypes.data, rows.ctypes.data
    failed = [
        function(handle, True, True, source + row * step, target + row * 8 * width, *more, None)
        for row in range(len(points))
    ]
    return rows, np.array(failed, dtype=bool)


def log_densities(model: Any, points: Floats) -> Floats:
    """Returns the log density at each point, or −∞ wherever BridgeStan raises or gives NaN."""
    rows, failed = _call_on_rows(model, "bs_log_density", points, 1)
    return np.where(failed | np.isnan(rows[:, 0]), -np.inf, rows[:, 0])


def gradients(model: Any, points: Floats) -> Floats:
    """Returns the gradient at each point, or a row of NaN wherever BridgeStan raises."""
    rows = np.full(points.shape, np.nan)
    for at, point in enumerate(np.ascontiguousarray(points, dtype=np.float64)):
        with suppress(RuntimeError):
            rows[at] = model.log_density_gradient(point)[1]
    return rows


def constrained(model: Any, points: Floats, rng: Any) -> tuple[Floats, Bools]:
    """Returns all of the model's variables at each point, and whether that point failed."""
    width = model.param_num(include_tp=True, include_gq=True)
    return _call_on_rows(model, "bs_param_constrain", points, width, rng.ptr)
