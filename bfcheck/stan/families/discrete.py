"""Stan's distributions of one integer."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from bfcheck.stan.families.family import Argument, Family, Function, Univariate
from bfcheck.stan.families.numerics import (
    OneByOne,
    all_positive,
    beta_tails,
    from_survival,
    gamma_tails,
    log_choose,
    log_diff_exp,
    log_sum_exp,
    pick,
    special,
)

_LARGEST_RATE = 1e15


def _poisson_draws(rng: np.random.Generator, rate: Any) -> Any:
    is_held = rate < _LARGEST_RATE
    return np.where(is_held, rng.poisson(np.where(is_held, rate, 0)), np.inf)


def _categories(log_shares: Function) -> Univariate:
    """A distribution on 1, 2 and so on, whose arguments give the log probability of each."""

    def draw(rng: np.random.Generator, *given: Any) -> Any:
        shares = np.array(log_shares(*given))
        chosen = np.argmax(shares + rng.gumbel(size=shares.shape), axis=0) + 1
        return np.where(np.isnan(shares).any(axis=0), np.nan, chosen)

    return Univariate(lambda y, *given: pick(y, *log_shares(*given)), draw=draw)


def _ordered(log_cdf: Function) -> Univariate:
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
    return log_choose(n, y) + special.betaln(y + a, n - y + b) - special.betaln(a, b)


def _beta_negative_binomial(y: Any, r: Any, a: Any, b: Any) -> Any:
    return log_choose(y + b - 1, y) + special.betaln(y + r, a + b) - special.betaln(r, a)


def _summed_tails(log_density: Function) -> Function:
    below = OneByOne(lambda y, *given: special.logsumexp(log_density(np.arange(y + 1), *given)))
    return lambda *given: from_survival(below(*given))[::-1]


_BINOMIAL = Univariate(
    lambda y, n, p: log_choose(n, y) + special.xlogy(y, p) + special.xlog1py(n - y, -p),
    lambda y, n, p: beta_tails(1 - p, n - y, y + 1),
    lambda rng, n, p: rng.binomial(n.astype(int), p),
    lambda n, p: (n >= 0) & (p >= 0) & (p <= 1),
)
_BINOMIAL_LOGIT = Univariate(
    lambda y, n, x: log_choose(n, y) + y * special.log_expit(x) + (n - y) * special.log_expit(-x),
    lambda y, n, x: beta_tails(special.expit(-x), n - y, y + 1),
    lambda rng, n, x: rng.binomial(n.astype(int), special.expit(x)),
    lambda n, x: (n >= 0) & ~np.isnan(x),
)
_POISSON = Univariate(
    lambda y, rate: special.xlogy(y, rate) - rate - special.gammaln(y + 1),
    lambda y, rate: gamma_tails(rate, y + 1)[::-1],
    _poisson_draws,
    lambda rate: rate >= 0,
)
_NEGATIVE_BINOMIAL = Univariate(
    lambda y, m, k: log_choose(y + k - 1, y) - special.xlogy(y, 1 + k / m) - k * np.log1p(m / k),
    lambda y, m, k: beta_tails(k / (m + k), k, y + 1),
    lambda rng, m, k: _poisson_draws(rng, rng.gamma(k) * m / k),
    all_positive,
)
_BETA_BINOMIAL = Univariate(
    _beta_binomial,
    _summed_tails(_beta_binomial),
    lambda rng, n, a, b: rng.binomial(n.astype(int), rng.beta(a, b)),
    lambda n, a, b: all_positive(n + 1, a, b),
)
_BETA_NEGATIVE_BINOMIAL = Univariate(
    _beta_negative_binomial, _summed_tails(_beta_negative_binomial), is_valid=all_positive
)
_YULE_SIMON = Univariate(
    lambda y, a: np.log(a) + special.betaln(y, a + 1),
    lambda y, a: from_survival(np.log(y) + special.betaln(y, a + 1)),
    is_valid=all_positive,
)
_RANGE = Univariate(
    lambda y, a, b: -np.log(b - a + 1),
    lambda y, a, b: (np.log((y - a + 1) / (b - a + 1)), np.log((b - y) / (b - a + 1))),
    lambda rng, a, b: rng.integers(a, b + 1),
    np.less_equal,
)

_count = partial(Family, is_discrete=True, lower=0)
_successes = partial(_count, upper=Argument(0), trials=0)
# Its formulas take the elements of the vector one by one, and an ordered one's location too.
_label = partial(_count, lower=1, upper=lambda *numbers: len(numbers), is_categorical=True)
DISCRETE: dict[str, Family] = {
    "binomial": _successes(_BINOMIAL),
    "binomial_logit": _successes(_BINOMIAL_LOGIT),
    "beta_binomial": _successes(_BETA_BINOMIAL),
    "bernoulli": _count(_BINOMIAL.given(lambda p: (1, p)), upper=1),
    "bernoulli_logit": _count(_BINOMIAL_LOGIT.given(lambda x: (1, x)), upper=1),
    "hypergeometric": _count(
        Univariate(
            lambda y, n, a, b: log_choose(a, y) + log_choose(b, n - y) - log_choose(a + b, n)
        ),
        lower=lambda n, a, b: np.maximum(0, n - b),
        upper=lambda n, a, b: np.minimum(n, a),
    ),
    "discrete_range": _count(_RANGE, lower=Argument(0), upper=Argument(1)),
    "poisson": _count(_POISSON),
    "poisson_log": _count(_POISSON.given(lambda x: (np.exp(x),))),
    "neg_binomial_2": _count(_NEGATIVE_BINOMIAL),
    "neg_binomial_2_log": _count(_NEGATIVE_BINOMIAL.given(lambda x, k: (np.exp(x), k))),
    "neg_binomial": _count(_NEGATIVE_BINOMIAL.given(lambda a, b: (np.divide(a, b), a))),
    "beta_neg_binomial": _count(_BETA_NEGATIVE_BINOMIAL),
    "yule_simon": _count(_YULE_SIMON, lower=1),
    "categorical": _label(_categories(lambda *shares: list(map(np.log, shares)))),
    "categorical_logit": _label(_categories(_softmax_shares)),
    "ordered_logistic": _label(_ordered(lambda x: special.log_expit(x))),
    "ordered_probit": _label(_ordered(lambda x: special.log_ndtr(x))),
}
DISCRETE |= {
    f"{name}_glm": replace(DISCRETE[name], formulas=None, glm_of=name)
    for name in (
        "bernoulli_logit", "binomial_logit", "categorical_logit", "neg_binomial_2_log",
        "ordered_logistic", "poisson_log",
    )
}  # fmt: skip
