"""Stan's distributions of one real number."""

from functools import cache, partial
from typing import Any

import numpy as np

from bfcheck.stan.families.family import Argument, Family, Function, Univariate
from bfcheck.stan.families.numerics import (
    all_positive,
    beta_tails,
    from_survival,
    gamma_tails,
    log1m_exp,
    log_diff_exp,
    special,
)

_LOG_ROOT_2PI = 0.9189385332046727
_LOG_2 = 0.6931471805599453


def _mirrored(log_cdf: Function) -> Function:
    return lambda z, *shape: (log_cdf(z, *shape), log_cdf(-z, *shape))


def _standard(log_density: Function, tails: Function, draw: Function) -> Univariate:
    """Gives a standard distribution a location and a scale, before any further argument."""
    return Univariate(
        lambda y, m, s, *more: log_density((y - m) / s, *more) - np.log(s),
        lambda y, m, s, *more: tails((y - m) / s, *more),
        lambda rng, m, s, *more: m + s * draw(rng, m.shape, *more),
        is_valid=lambda m, s, *_: s > 0,
    )


def _exponentiated(base: Univariate) -> Univariate:
    """The distribution of the exponential of a value."""
    tails, draw = base.tails, base.draw
    assert tails and draw
    return Univariate(
        lambda y, *given: np.where(y > 0, base.log_density(np.log(y), *given) - np.log(y), -np.inf),
        lambda y, *given: tails(np.log(y), *given),
        lambda rng, *given: np.exp(draw(rng, *given)),
        base.is_valid,
    )


def _inverted(base: Univariate) -> Univariate:
    """The distribution of 1 over a positive value."""
    tails, draw = base.tails, base.draw
    assert tails and draw
    return Univariate(
        lambda y, *a: np.where(y > 0, base.log_density(1 / y, *a) - 2 * np.log(y), -np.inf),
        lambda y, *a: tails(np.divide(1, y), *a)[::-1],
        lambda rng, *a: 1 / draw(rng, *a),
        base.is_valid,
    )


def _exgaussian_excess(y: Any, m: Any, s: Any, rate: Any) -> Any:
    """The log of the density over the rate, which the CDF also subtracts from the normal's."""
    z, spread = (y - m) / s, rate * s
    far = np.log(special.erfcx((spread - z) / 2**0.5) / 2) - z * z / 2
    return np.where(spread > z, far, spread * (spread / 2 - z) + special.log_ndtr(z - spread))


def _exgaussian_tails(y: Any, m: Any, s: Any, rate: Any) -> tuple[Any, Any]:
    excess, z = _exgaussian_excess(y, m, s, rate), (y - m) / s
    return log_diff_exp(special.log_ndtr(z), excess), np.logaddexp(special.log_ndtr(-z), excess)


def _skew_normal_draws(rng: np.random.Generator, shape: Any, skew: Any) -> Any:
    return (skew * np.abs(rng.normal(size=shape)) + rng.normal(size=shape)) / np.hypot(1, skew)


def _skew_laplace_tails(z: Any, skew: Any) -> tuple[Any, Any]:
    below, above = np.log(skew) + 2 * (1 - skew) * z, np.log1p(-skew) - 2 * skew * z
    return np.where(z < 0, below, log1m_exp(above)), np.where(z < 0, log1m_exp(below), above)


def _wiener(y: Any, gap: Any, delay: Any, start: Any, drift: Any, spread: Any = 0.0) -> Any:
    """The density of reaching the upper boundary, by the series of Navarro and Fuss (2009)."""
    time, start = y - delay, 1 - start
    u, variance = time / gap**2, 1 + spread**2 * time
    short = sum((start + 2 * k) * np.exp(-2 * k * (start + k) / u) for k in range(-2, 3))
    long = sum(
        k * np.exp((1 - k * k) * np.pi**2 * u / 2) * np.sin(k * np.pi * start) for k in (1, 2, 3)
    )
    series = np.where(
        u < 0.5,
        np.log(short) - start**2 / (2 * u) - 1.5 * np.log(u) - _LOG_ROOT_2PI,
        np.log(np.pi * long) - np.pi**2 * u / 2,
    )
    tilt = ((gap * start * spread) ** 2 + 2 * drift * gap * start - drift**2 * time) / variance / 2
    return np.where(time > 0, series + tilt - 2 * np.log(gap) - np.log(variance) / 2, -np.inf)


def _varying_wiener(y: Any, gap: Any, delay: Any, start: Any, drift: Any, *more: Any) -> Any:
    """Averages over uniform starts and delays, if their ranges follow the drift's spread."""
    if len(more) < 3:
        return _wiener(y, gap, delay, start, drift, *more[:1])
    given = np.broadcast_arrays(y, gap, delay, start, drift, *more[:3])
    y, gap, delay, start, drift, spread, starts, delays = (x[..., None, None] for x in given)
    (nodes, weights), reach = _gauss_legendre(), np.minimum(delays, y - delay)
    # The squares crowd the nodes at the shortest times, where the density changes fastest.
    delay, start = delay + reach * (1 - nodes**2), start + starts * (nodes[:, None] - 0.5)
    shares = 2 * nodes * weights * weights[:, None] * np.where(delays > 0, reach / delays, 1)
    densities = _wiener(y, gap, delay, start, drift, spread)
    return special.logsumexp(densities, (-1, -2), shares)


@cache
def _gauss_legendre() -> tuple[Any, Any]:
    nodes, weights = np.polynomial.legendre.leggauss(24)
    return (nodes + 1) / 2, weights / 2


_NORMAL = _standard(
    lambda z: -z * z / 2 - _LOG_ROOT_2PI,
    _mirrored(lambda z: special.log_ndtr(z)),
    lambda rng, n: rng.normal(size=n),
)
_LOGISTIC = _standard(
    lambda z: special.log_expit(z) + special.log_expit(-z),
    _mirrored(lambda z: special.log_expit(z)),
    lambda rng, n: rng.logistic(size=n),
)
_STUDENT = _standard(
    lambda z, v: -special.betaln(0.5, v / 2) - np.log(v) / 2 - (v + 1) / 2 * np.log1p(z * z / v),
    _mirrored(lambda z, v: np.log(special.stdtr(v, z))),
    lambda rng, n, v: rng.standard_t(v),
)
_SKEW_LAPLACE = _standard(
    lambda z, t: np.log(2 * t * (1 - t)) - 2 * np.abs(z) * np.where(z < 0, 1 - t, t),
    _skew_laplace_tails,
    lambda rng, n, t: (rng.exponential(size=n) / t - rng.exponential(size=n) / (1 - t)) / 2,
)
_GAMMA = Univariate(
    lambda y, a, b: special.xlogy(a, b) + special.xlogy(a - 1, y) - b * y - special.gammaln(a),
    lambda y, a, b: gamma_tails(b * y, a),
    lambda rng, a, b: rng.gamma(a) / b,
    all_positive,
)
_WEIBULL = Univariate(
    lambda y, a, s: np.log(a / s) + special.xlogy(a - 1, y / s) - np.float_power(y / s, a),
    lambda y, a, s: from_survival(-np.float_power(y / s, a)),
    lambda rng, a, s: s * rng.weibull(a),
    all_positive,
)
_BETA = Univariate(
    lambda y, a, b: special.xlogy(a - 1, y) + special.xlog1py(b - 1, -y) - special.betaln(a, b),
    beta_tails,
    lambda rng, a, b: rng.beta(a, b),
    all_positive,
)
_LOMAX = Univariate(
    lambda y, m, s, a: np.log(a / s) - (a + 1) * np.log1p((y - m) / s),
    lambda y, m, s, a: from_survival(-a * np.log1p((y - m) / s)),
    lambda rng, m, s, a: m + s * rng.pareto(a),
    lambda m, s, a: all_positive(s, a),
)
_GUMBEL = _standard(
    lambda z: -z - np.exp(-z),
    lambda z: from_survival(-np.exp(-z))[::-1],
    lambda rng, n: rng.gumbel(size=n),
)
_SKEW_NORMAL = _standard(
    lambda z, a: _LOG_2 - z * z / 2 - _LOG_ROOT_2PI + special.log_ndtr(a * z),
    lambda z, a: [np.log(special.ndtr(s * z) - 2 * s * special.owens_t(z, a)) for s in (1, -1)],
    _skew_normal_draws,
)
_EXGAUSSIAN = Univariate(
    lambda y, m, s, rate: np.log(rate) + _exgaussian_excess(y, m, s, rate),
    _exgaussian_tails,
    lambda rng, m, s, rate: rng.normal(m, s) + rng.exponential(1 / rate),
    lambda m, s, rate: all_positive(s, rate),
)
_UNIFORM = Univariate(
    lambda y, a, b: -np.log(b - a),
    lambda y, a, b: (np.log((y - a) / (b - a)), np.log((b - y) / (b - a))),
    lambda rng, a, b: a + (b - a) * rng.random(a.shape),
    np.less,
)
_VON_MISES = Univariate(
    lambda y, m, k: k * (np.cos(y - m) - 1) - np.log(2 * np.pi * special.i0e(k)),
    draw=lambda rng, m, k: rng.vonmises(m, k),
    is_valid=lambda m, k: k >= 0,
)
_WIENER = Univariate(
    _varying_wiener,
    is_valid=lambda gap, delay, start, *_: all_positive(gap, start, 1 - start) & (delay >= 0),
)
_INVERSE_GAMMA = _inverted(_GAMMA)

_shifted = partial(Family, location=0, scale={1: 1})
_symmetric = partial(_shifted, is_symmetric=True)
_positive = partial(Family, lower=0)
CONTINUOUS: dict[str, Family] = {
    "normal": _symmetric(_NORMAL),
    "std_normal": Family(is_symmetric=True),
    "normal_id_glm": Family(glm_of="normal"),
    "logistic": _symmetric(_LOGISTIC),
    "student_t": _symmetric(
        _STUDENT.given(lambda v, m, s: (m, np.where(v > 0, s, np.nan), v)), location=1, scale={2: 1}
    ),
    "cauchy": _symmetric(_STUDENT.given(lambda m, s: (m, s, 1.0))),
    "double_exponential": _symmetric(_SKEW_LAPLACE.given(lambda m, s: (m, s, 0.5))),
    "skew_double_exponential": _shifted(_SKEW_LAPLACE),
    "gumbel": _shifted(_GUMBEL),
    "skew_normal": _shifted(_SKEW_NORMAL),
    "exp_mod_normal": _shifted(_EXGAUSSIAN, scale={1: 1, 2: -1}),
    "lognormal": _positive(_exponentiated(_NORMAL), scale={1: 1}),
    "loglogistic": _positive(
        _exponentiated(_LOGISTIC).given(lambda s, a: (np.log(s), np.divide(1, a))), scale={0: 1}
    ),
    "gamma": _positive(_GAMMA, scale={1: -1}),
    "exponential": _positive(_GAMMA.given(lambda rate: (1.0, rate)), scale={0: -1}),
    "chi_square": _positive(_GAMMA.given(lambda v: (v / 2, 0.5))),
    "inv_gamma": _positive(_INVERSE_GAMMA, scale={1: 1}),
    "inv_chi_square": _positive(_INVERSE_GAMMA.given(lambda v: (v / 2, 0.5))),
    "scaled_inv_chi_square": _positive(
        _INVERSE_GAMMA.given(lambda v, s: (v / 2, v * s * s / 2)), scale={1: 1}
    ),
    "weibull": _positive(_WEIBULL, scale={1: 1}),
    "rayleigh": _positive(_WEIBULL.given(lambda s: (2.0, 2**0.5 * s)), scale={0: 1}),
    "frechet": _positive(
        _inverted(_WEIBULL).given(lambda a, s: (a, np.divide(1, s))), scale={1: 1}
    ),
    "beta": Family(_BETA, lower=0, upper=1),
    "beta_proportion": Family(_BETA.given(lambda m, k: (m * k, (1 - m) * k)), lower=0, upper=1),
    "pareto_type_2": _shifted(_LOMAX, lower=Argument(0)),
    "pareto": Family(_LOMAX.given(lambda least, a: (least, least, a)), lower=Argument(0)),
    "uniform": Family(_UNIFORM, lower=Argument(0), upper=Argument(1)),
    "von_mises": Family(_VON_MISES, location=0, is_circular=True),
    "wiener": Family(_WIENER, lower=Argument(1), location=1),
}
