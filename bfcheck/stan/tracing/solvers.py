"""Stan's functions that take one of the user's functions."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from bfcheck.stan.tracing.containers import Vector, as_kind

_ODE = re.compile(r"ode_(rk45|bdf|adams|ckrk)(_tol)?")
_OLD_ODE = re.compile(r"integrate_ode(_rk45|_bdf|_adams)?")
_ALGEBRA = re.compile(r"solve_(newton|powell)(_tol)?")
_TOLERANCE = 1e-8
_CONTROLS_OF_ADJOINT = 11


def call_solver(name: str, function: Callable[..., Any], arguments: list[Any]) -> Any:
    """Returns the result, or `NotImplemented` if the function is not among these."""
    if name in ("reduce_sum", "reduce_sum_static"):
        sliced, _, *shared = arguments
        return function(sliced, 1, len(sliced), *shared)
    if _ODE.fullmatch(name):
        shared = arguments[6:] if name.endswith("_tol") else arguments[3:]
        return _solved(function, Vector, arguments[:3], shared)
    if name == "ode_adjoint_tol_ctl":
        return _solved(function, Vector, arguments[:3], arguments[3 + _CONTROLS_OF_ADJOINT :])
    if _OLD_ODE.fullmatch(name):
        return _solved(function, np.ndarray, arguments[:3], arguments[3:6])
    if _ALGEBRA.fullmatch(name):
        return _root(function, arguments[0], arguments[4 if name.endswith("_tol") else 1 :])
    if name in ("algebra_solver", "algebra_solver_newton"):
        return _root(function, arguments[0], arguments[1:4])
    if name == "integrate_1d":
        return _integral(function, *arguments[:5])
    if name == "map_rect":
        shards = zip(*arguments[1:], strict=True)
        return as_kind(np.concatenate([function(arguments[0], *x) for x in shards]), Vector)
    return NotImplemented


def is_numerical(name: str) -> bool:
    """Whether one of these functions is right only within a tolerance."""
    return not name.startswith(("reduce_sum", "map_rect"))


def _root(residual: Callable[..., Any], guess: Any, shared: list[Any]) -> Any:
    from scipy.optimize import root

    def residuals(point: Any) -> Any:
        return np.array(residual(as_kind(point, Vector), *shared), float)

    if not (solution := root(residuals, np.array(guess, float))).success:
        raise FloatingPointError("the equations could not be solved")
    return as_kind(solution.x, Vector)


def _integral(integrand: Callable[..., Any], low: float, high: float, *shared: Any) -> float:
    from scipy.integrate import quad

    def height(x: float) -> float:
        # Stan also passes the distance to the nearer end, which is negative near the lower one.
        rest = min(low - x, high - x, key=abs) if np.isfinite(high - low) else np.nan
        return float(integrand(x, rest, *shared))

    return quad(height, float(low), float(high), epsabs=0, epsrel=_TOLERANCE, full_output=True)[0]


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
