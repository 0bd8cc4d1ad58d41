"""Stan's distributions of one number: their densities, CDFs and draws, on NumPy arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special
from scipy.special import betaln, expit, gammaln, log_expit, log_ndtr, xlog1py, xlogy

from bfcheck.stan.tracing.functions import log1m_exp, log_choose, log_diff_exp
from bfcheck.stan.tracing.graph import OneByOne, log_sum_exp, pick

Function = Callable[..., Any]
_LOG_ROOT_2PI = 0.9189385332046727
_LOG_2 = 0.6931471805599453
_LARGEST_RATE = 1e15


@dataclass(frozen=True, eq=False)
class Distribution:
    """Calling it gives the log density of a value, which is −∞ outside the support."""

    log_density: Function
    tails: Function | None = None
    """Gives the logs of the CDF and of its complement."""
    draw: Function | None = None
    """Takes a generator and arrays of one shape. Without it, draws are made numerically."""
    support: Function = lambda *_: (-np.inf, np.inf)
    is_valid: Function = lambda *_: True
    is_discrete: bool = False
    size: int = 1
    """The number of values that it is a density of."""

    def __call__(self, value: Any, *arguments: Any) -> Any:
        lower, upper = self.support(*arguments)
        is_inside = (lower <= value) & (value <= upper) & self.is_valid(*arguments)
        value = np.float64(value) if np.ndim(value) == 0 else value  # It must not raise on 1 / 0.
        return np.where(is_inside, self.log_density(value, *arguments), -np.inf)[()]


@dataclass(frozen=True)
class Tail:
    """The log of a distribution's CDF, or with `side=1` of its complement."""

    distribution: Distribution
    side: int

    def __call__(self, value: Any, *arguments: Any) -> Any:
        assert self.distribution.tails
        lower, upper = self.distribution.support(*arguments)
        inside = self.distribution.tails(np.clip(value, lower, upper), *arguments)[self.side]
        below, above = (0.0, -np.inf) if self.side else (-np.inf, 0.0)
        return np.where(value < lower, below, np.where(value >= upper, above, inside))[()]


def _positive(*_: Any) -> tuple[float, float]:
    return 0, np.inf


def _from_survival(log_survival: Any) -> tuple[Any, Any]:
    return log1m_exp(log_survival), log_survival


def _symmetric(log_cdf: Function) -> Function:
    return lambda z, *shape: (log_cdf(z, *shape), log_cdf(-z, *shape))


def _gamma_tails(x: Any, shape: Any) -> tuple[Any, Any]:
    return np.log(special.gammainc(shape, x)), np.log(special.gammaincc(shape, x))


def _beta_tails(x: Any, a: Any, b: Any) -> tuple[Any, Any]:
    return np.log(special.betainc(a, b, x)), np.log(special.betainc(b, a, 1 - x))


def _all_positive(*values: Any) -> Any:
    return np.all(np.greater(np.broadcast_arrays(*values), 0), axis=0) if values else True


def _standard(log_density: Function, tails: Function, draw: Function) -> Distribution:
    """Gives a standard distribution a location and a scale, before any further argument."""
    return Distribution(
        lambda y, m, s, *more: log_density((y - m) / s, *more) - np.log(s),
        lambda y, m, s, *more: tails((y - m) / s, *more),
        lambda rng, m, s, *more: m + s * draw(rng, m.shape, *more),
        is_valid=lambda m, s, *_: s > 0,
    )


def _from(base: Distribution, change: Function) -> Distribution:
    """The same distribution with other arguments."""
    tails, draw = base.tails, base.draw
    return Distribution(
        lambda y, *given: base.log_density(y, *change(*given)),
        tails and (lambda y, *given: tails(y, *change(*given))),
        draw and (lambda rng, *given: draw(rng, *np.broadcast_arrays(*change(*given)))),
        lambda *given: base.support(*change(*given)),
        lambda *given: base.is_valid(*change(*given)),
        base.is_discrete,
    )


def _exponentiated(base: Distribution) -> Distribution:
    """The distribution of the exponential of a value."""
    tails, draw = base.tails, base.draw
    assert tails and draw
    return Distribution(
        lambda y, *given: np.where(y > 0, base.log_density(np.log(y), *given) - np.log(y), -np.inf),
        lambda y, *given: tails(np.log(y), *given),
        lambda rng, *given: np.exp(draw(rng, *given)),
        _positive,
        base.is_valid,
    )


def _inverted(base: Distribution) -> Distribution:
    """The distribution of 1 over a positive value."""
    tails, draw = base.tails, base.draw
    assert tails and draw
    return Distribution(
        lambda y, *a: np.where(y > 0, base.log_density(1 / y, *a) - 2 * np.log(y), -np.inf),
        lambda y, *a: tails(np.divide(1, y), *a)[::-1],
        lambda rng, *a: 1 / draw(rng, *a),
        _positive,
        base.is_valid,
    )


def _poisson_draws(rng: np.random.Generator, rate: Any) -> Any:
    is_held = rate < _LARGEST_RATE
    return np.where(is_held, rng.poisson(np.where(is_held, rate, 0)), np.inf)


def _exgaussian_excess(y: Any, m: Any, s: Any, rate: Any) -> Any:
    """The log of the density over the rate, which the CDF also subtracts from the normal's."""
    z, spread = (y - m) / s, rate * s
    far = np.log(special.erfcx((spread - z) / 2**0.5) / 2) - z * z / 2
    return np.where(spread > z, far, spread * (spread / 2 - z) + log_ndtr(z - spread))


def _exgaussian_tails(y: Any, m: Any, s: Any, rate: Any) -> tuple[Any, Any]:
    excess, z = _exgaussian_excess(y, m, s, rate), (y - m) / s
    return log_diff_exp(log_ndtr(z), excess), np.logaddexp(log_ndtr(-z), excess)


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


def _categories(log_shares: Function) -> Distribution:
    """A distribution on 1, 2 and so on, whose arguments give the log probability of each."""

    def draw(rng: np.random.Generator, *given: Any) -> Any:
        shares = np.array(log_shares(*given))
        chosen = np.argmax(shares + rng.gumbel(size=shares.shape), axis=0) + 1
        return np.where(np.isnan(shares).any(axis=0), np.nan, chosen)

    return Distribution(
        lambda y, *given: pick(y, *log_shares(*given)),
        None,
        draw,
        lambda *given: (1, len(given)),
        is_discrete=True,
    )


def _ordered(log_cdf: Function) -> Distribution:
    def log_shares(location: Any, *cuts: Any) -> list[Any]:
        edges = [-np.inf, *(each - location for each in cuts), np.inf]
        return [
            np.where(
                low > 0,
                log_diff_exp(log_cdf(-low), log_cdf(-high)),
                log_diff_exp(log_cdf(high), log_cdf(low)),
            )
            for low, high in zip(edges, edges[1:], strict=False)  # noqa: RUF007
        ]

    return _categories(log_shares)


def _softmax_shares(*logits: Any) -> list[Any]:
    whole = log_sum_exp(*logits)
    return [each - whole for each in logits]


def _beta_binomial(y: Any, n: Any, a: Any, b: Any) -> Any:
    return log_choose(n, y) + betaln(y + a, n - y + b) - betaln(a, b)


def _summed_tails(log_density: Function) -> Function:
    below = OneByOne(lambda y, *given: special.logsumexp(log_density(np.arange(y + 1), *given)))
    return lambda *given: _from_survival(below(*given))[::-1]


_NORMAL = _standard(
    lambda z: -z * z / 2 - _LOG_ROOT_2PI, _symmetric(log_ndtr), lambda rng, n: rng.normal(size=n)
)
_LOGISTIC = _standard(
    lambda z: log_expit(z) + log_expit(-z),
    _symmetric(log_expit),
    lambda rng, n: rng.logistic(size=n),
)
_STUDENT = _standard(
    lambda z, v: -betaln(0.5, v / 2) - np.log(v) / 2 - (v + 1) / 2 * np.log1p(z * z / v),
    _symmetric(lambda z, v: np.log(special.stdtr(v, z))),
    lambda rng, n, v: rng.standard_t(v),
)
_SKEW_LAPLACE = _standard(
    lambda z, t: np.log(2 * t * (1 - t)) - 2 * np.abs(z) * np.where(z < 0, 1 - t, t),
    _skew_laplace_tails,
    lambda rng, n, t: (rng.exponential(size=n) / t - rng.exponential(size=n) / (1 - t)) / 2,
)
_GAMMA = Distribution(
    lambda y, a, b: xlogy(a, b) + xlogy(a - 1, y) - b * y - gammaln(a),
    lambda y, a, b: _gamma_tails(b * y, a),
    lambda rng, a, b: rng.gamma(a) / b,
    _positive,
    _all_positive,
)
_WEIBULL = Distribution(
    lambda y, a, s: np.log(a / s) + xlogy(a - 1, y / s) - np.float_power(y / s, a),
    lambda y, a, s: _from_survival(-np.float_power(y / s, a)),
    lambda rng, a, s: s * rng.weibull(a),
    _positive,
    _all_positive,
)
_BETA = Distribution(
    lambda y, a, b: xlogy(a - 1, y) + xlog1py(b - 1, -y) - betaln(a, b),
    _beta_tails,
    lambda rng, a, b: rng.beta(a, b),
    lambda *_: (0, 1),
    _all_positive,
)
_LOMAX = Distribution(
    lambda y, m, s, a: np.log(a / s) - (a + 1) * np.log1p((y - m) / s),
    lambda y, m, s, a: _from_survival(-a * np.log1p((y - m) / s)),
    lambda rng, m, s, a: m + s * rng.pareto(a),
    lambda m, *_: (m, np.inf),
    lambda m, s, a: _all_positive(s, a),
)
_BINOMIAL = Distribution(
    lambda y, n, p: log_choose(n, y) + xlogy(y, p) + xlog1py(n - y, -p),
    lambda y, n, p: _beta_tails(1 - p, n - y, y + 1),
    lambda rng, n, p: rng.binomial(n.astype(int), p),
    lambda n, p: (0, n),
    lambda n, p: (n >= 0) & (p >= 0) & (p <= 1),
    is_discrete=True,
)
_BINOMIAL_LOGIT = Distribution(
    lambda y, n, x: log_choose(n, y) + y * log_expit(x) + (n - y) * log_expit(-x),
    lambda y, n, x: _beta_tails(expit(-x), n - y, y + 1),
    lambda rng, n, x: rng.binomial(n.astype(int), expit(x)),
    lambda n, x: (0, n),
    lambda n, x: (n >= 0) & ~np.isnan(x),
    is_discrete=True,
)
_POISSON = Distribution(
    lambda y, rate: xlogy(y, rate) - rate - gammaln(y + 1),
    lambda y, rate: _gamma_tails(rate, y + 1)[::-1],
    _poisson_draws,
    _positive,
    lambda rate: rate >= 0,
    is_discrete=True,
)
_NEGATIVE_BINOMIAL = Distribution(
    lambda y, m, k: log_choose(y + k - 1, y) - xlogy(y, 1 + k / m) - k * np.log1p(m / k),
    lambda y, m, k: _beta_tails(k / (m + k), k, y + 1),
    lambda rng, m, k: _poisson_draws(rng, rng.gamma(k) * m / k),
    _positive,
    _all_positive,
    is_discrete=True,
)
DISTRIBUTIONS: dict[str, Distribution] = {
    "normal": _NORMAL,
    "std_normal": _NORMAL,
    "lognormal": _exponentiated(_NORMAL),
    "logistic": _LOGISTIC,
    "loglogistic": _from(_exponentiated(_LOGISTIC), lambda s, a: (np.log(s), np.divide(1, a))),
    "student_t": _from(_STUDENT, lambda v, m, s: (m, np.where(v > 0, s, np.nan), v)),
    "cauchy": _from(_STUDENT, lambda m, s: (m, s, 1.0)),
    "double_exponential": _from(_SKEW_LAPLACE, lambda m, s: (m, s, 0.5)),
    "skew_double_exponential": _SKEW_LAPLACE,
    "gumbel": _standard(
        lambda z: -z - np.exp(-z),
        lambda z: _from_survival(-np.exp(-z))[::-1],
        lambda rng, n: rng.gumbel(size=n),
    ),
    "skew_normal": _standard(
        lambda z, a: _LOG_2 - z * z / 2 - _LOG_ROOT_2PI + log_ndtr(a * z),
        lambda z, a: [np.log(special.ndtr(s * z) - 2 * s * special.owens_t(z, a)) for s in (1, -1)],
        _skew_normal_draws,
    ),
    "exp_mod_normal": Distribution(
        lambda y, m, s, rate: np.log(rate) + _exgaussian_excess(y, m, s, rate),
        _exgaussian_tails,
        lambda rng, m, s, rate: rng.normal(m, s) + rng.exponential(1 / rate),
        is_valid=lambda m, s, rate: _all_positive(s, rate),
    ),
    "gamma": _GAMMA,
    "exponential": _from(_GAMMA, lambda rate: (1.0, rate)),
    "chi_square": _from(_GAMMA, lambda v: (v / 2, 0.5)),
    "inv_gamma": _inverted(_GAMMA),
    "inv_chi_square": _from(_inverted(_GAMMA), lambda v: (v / 2, 0.5)),
    "scaled_inv_chi_square": _from(_inverted(_GAMMA), lambda v, s: (v / 2, v * s * s / 2)),
    "weibull": _WEIBULL,
    "rayleigh": _from(_WEIBULL, lambda s: (2.0, 2**0.5 * s)),
    "frechet": _from(_inverted(_WEIBULL), lambda a, s: (a, np.divide(1, s))),
    "beta": _BETA,
    "beta_proportion": _from(_BETA, lambda m, k: (m * k, (1 - m) * k)),
    "pareto_type_2": _LOMAX,
    "pareto": _from(_LOMAX, lambda least, a: (least, least, a)),
    "uniform": Distribution(
        lambda y, a, b: -np.log(b - a),
        lambda y, a, b: (np.log((y - a) / (b - a)), np.log((b - y) / (b - a))),
        lambda rng, a, b: a + (b - a) * rng.random(a.shape),
        lambda a, b: (a, b),
        np.less,
    ),
    "von_mises": Distribution(
        lambda y, m, k: k * (np.cos(y - m) - 1) - np.log(2 * np.pi * special.i0e(k)),
        draw=lambda rng, m, k: rng.vonmises(m, k),
        is_valid=lambda m, k: k >= 0,
    ),
    "wiener": Distribution(
        _wiener,
        support=lambda gap, delay, *_: (delay, np.inf),
        is_valid=lambda gap, delay, start, *_: _all_positive(gap, start, 1 - start) & (delay >= 0),
    ),
    "binomial": _BINOMIAL,
    "binomial_logit": _BINOMIAL_LOGIT,
    "bernoulli": _from(_BINOMIAL, lambda p: (1, p)),
    "bernoulli_logit": _from(_BINOMIAL_LOGIT, lambda x: (1, x)),
    "beta_binomial": Distribution(
        _beta_binomial,
        _summed_tails(_beta_binomial),
        lambda rng, n, a, b: rng.binomial(n.astype(int), rng.beta(a, b)),
        lambda n, a, b: (0, n),
        lambda n, a, b: _all_positive(n + 1, a, b),
        is_discrete=True,
    ),
    "hypergeometric": Distribution(
        lambda y, n, a, b: log_choose(a, y) + log_choose(b, n - y) - log_choose(a + b, n),
        support=lambda n, a, b: (np.maximum(0, n - b), np.minimum(n, a)),
        is_discrete=True,
    ),
    "discrete_range": Distribution(
        lambda y, a, b: -np.log(b - a + 1),
        lambda y, a, b: (np.log((y - a + 1) / (b - a + 1)), np.log((b - y) / (b - a + 1))),
        lambda rng, a, b: rng.integers(a, b + 1),
        lambda a, b: (a, b),
        np.less_equal,
        is_discrete=True,
    ),
    "poisson": _POISSON,
    "poisson_log": _from(_POISSON, lambda x: (np.exp(x),)),
    "neg_binomial_2": _NEGATIVE_BINOMIAL,
    "neg_binomial_2_log": _from(_NEGATIVE_BINOMIAL, lambda x, k: (np.exp(x), k)),
    "neg_binomial": _from(_NEGATIVE_BINOMIAL, lambda a, b: (np.divide(a, b), a)),
    "beta_neg_binomial": Distribution(
        lambda y, r, a, b: log_choose(y + b - 1, y) + betaln(y + r, a + b) - betaln(r, a),
        support=_positive,
        is_valid=_all_positive,
        is_discrete=True,
    ),
    "categorical": _categories(lambda *shares: list(map(np.log, shares))),
    "categorical_logit": _categories(_softmax_shares),
    "ordered_logistic": _ordered(log_expit),
    "ordered_probit": _ordered(log_ndtr),
}
