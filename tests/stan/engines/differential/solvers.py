"""Calculations with Stan's functions that take one of the user's."""

from collections.abc import Iterator

from tests.stan.engines.differential.calculation import Calculation, value_of

_SLOPE = (
    "vector own(real t, vector y, real rate, vector pull, array[] int k) "
    "{ return [-rate * y[1] + pull[3] * t, y[1] - k[2] * y[2] + pull[1]]'; }"
)
_OLD_SLOPE = (
    "array[] real own(real t, array[] real y, array[] real p, data array[] real x, "
    "data array[] int k) { return {-p[2] * y[1] + x[3] * t, y[1] - k[2] * y[2] + p[1]}; }"
)
_RESIDUAL = (
    "vector own(real t, vector y, vector slope, real rate) "
    "{ return [slope[1] + rate * y[1], y[2] - 2 * y[1]]'; }"
)
_SYSTEM = (
    "vector own(vector y, vector p, real x) { return [y[1] ^ 3 + y[1] - p[3], y[2] * x - y[1]]'; }"
)
_OLD_SYSTEM = (
    "vector own(vector y, vector p, data array[] real x, data array[] int k) "
    "{ return [y[1] ^ 3 + y[1] - p[3], y[2] * x[2] - k[3] * y[1]]'; }"
)
_INTEGRAND = (
    "real own(real y, real rest, array[] real p, data array[] real x, data array[] int k) "
    "{ return exp(-p[2] * square(y - x[3])) * k[2]; }"
)
_SHARD = (
    "vector own(vector shared, vector each, data array[] real x, data array[] int k) "
    "{ return [shared[1] * each[2] + x[3], k[2] * each[1]]'; }"
)
_PART = (
    "real own(array[] vector y, int from, int to, vector m) { real s = 0; "
    "for (i in from:to) s += i * y[i - from + 1, 2] * m[i]; return s; }"
)
_START, _SHARED = "p1y, r1, {1.0, 1.5, h2}", "p3, w4v, c1ad"
_OLD = "{p1, p2}, 0, {1.0, 2.5}, p3a, w4ad, c1ad"
_ADJOINT = "1e-9, [1e-9, 1e-9]', 1e-9, [1e-9, 1e-9]', 1e-9, 1e-9, 10000, 150, 1, 2, 2"
_CALLS = {
    (_SLOPE, "array[] vector"): (
        *(f"ode_{each}(own, {_START}, {_SHARED})" for each in ("rk45", "bdf", "adams", "ckrk")),
        *(
            f"ode_{each}_tol(own, {_START}, 1e-9, 1e-9, 10000, {_SHARED})"
            for each in ("rk45", "bdf", "adams", "ckrk")
        ),
        f"ode_rk45(own, p1y, 0, {{1.0, 1.0, 2.5}}, {_SHARED})",
        f"ode_rk45(own, p1y, 0, {{2.0, 1.0}}, {_SHARED})",
        f"ode_adjoint_tol_ctl(own, {_START}, {_ADJOINT}, {_SHARED})",
    ),
    (_OLD_SLOPE, "array[,] real"): (
        *(f"integrate_ode{each}(own, {_OLD})" for each in ("", "_rk45", "_bdf", "_adams")),
        *(
            f"integrate_ode_{each}(own, {_OLD}, 1e-9, 1e-9, 10000)"
            for each in ("rk45", "bdf", "adams")
        ),
    ),
    (_RESIDUAL, "array[] vector"): (
        "dae(own, [p1, 2 * p1]', [-p2 * p1, -2 * p2 * p1]', 0, {0.5, 1.0}, p2)",
        "dae_tol(own, [p1, 2 * p1]', [-p2 * p1, -2 * p2 * p1]', 0, {0.5, 1.0}, "
        "1e-9, 1e-9, 9999, p2)",
    ),
    (_SYSTEM, "vector"): (
        *(f"solve_{each}(own, [1, 1]', w1v, p2)" for each in ("newton", "powell")),
        *(
            f"solve_{each}_tol(own, [1, 1]', 1e-9, 1e-7, 999, w1v, p2)"
            for each in ("newton", "powell")
        ),
    ),
    (_OLD_SYSTEM, "vector"): tuple(
        f"algebra_solver{each}(own, [1, 1]', w1v, p2ad, c1ad{controls})"
        for each in ("", "_newton")
        for controls in ("", ", 1e-9, 1e-7, 999")
    ),
    (_INTEGRAND, "real"): (
        "integrate_1d(own, l1, p2, p3a, r1ad, c1ad)",
        "integrate_1d(own, r1, positive_infinity(), p3a, r1ad, c1ad, 1e-7)",
        "integrate_1d(own, negative_infinity(), positive_infinity(), p3a, r1ad, c1ad)",
    ),
    (_SHARD, "vector"): ("map_rect(own, w1v, w2s, w3bd, j1bd)",),
    (_PART, "real"): ("reduce_sum(own, w1s, 1, w2v)", "reduce_sum_static(own, w1s, 1, w2v)"),
}  # fmt: skip


def solvers() -> Iterator[Calculation]:
    for (function, result), calls in _CALLS.items():
        yield from (value_of(each, result, function) for each in calls)
