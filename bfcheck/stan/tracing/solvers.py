"""Stan's functions that take one of the user's functions."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from bfcheck.stan.tracing.containers import Vector, as_kind

_ODE = re.compile(r"ode_(rk45|bdf|adams|ckrk)(_tol)?")
_OLD_ODE = re.compile(r"integrate_ode(_rk45|_bdf|_adams)?")
_TOLERANCE = 1e-8


def call_solver(name: str, function: Callable[..., Any], arguments: list[Any]) -> Any:
    """Returns the result, or `NotImplemented` if the function is not among these."""
    if name in ("reduce_sum", "reduce_sum_static"):
        sliced, _, *shared = arguments
        return function(sliced, 1, len(sliced), *shared)
    if _ODE.fullmatch(name):
        shared = arguments[6:] if name.endswith("_tol") else arguments[3:]
        return _solved(function, Vector, arguments[:3], shared)
    if _OLD_ODE.fullmatch(name):
        return _solved(function, np.ndarray, arguments[:3], arguments[3:6])
    return NotImplemented


def _solved(
    slope: Callable[..., Any],
    kind: type[np.ndarray],
    problem: list[Any],
    shared: list[Any],
) -> Any:
    from scipy.integrate import solve_ivp  # Slow to import, and seldom needed.

    first, start, times = problem
    if (np.diff(np.asarray(times, float)) < 0).any():
        raise FloatingPointError("the times of a differential equation must not decrease")
    distinct, order = np.unique(np.asarray(times, float), return_inverse=True)
    solution = solve_ivp(
        lambda time, state: np.asarray(slope(time, as_kind(state, kind), *shared), float),
        (start, distinct[-1]),
        np.asarray(first, float),
        "LSODA",
        distinct,
        rtol=_TOLERANCE,
        atol=_TOLERANCE,
    )
    if not solution.success:
        raise FloatingPointError("the differential equation could not be solved")
    return as_kind(solution.y.T[order], kind)
