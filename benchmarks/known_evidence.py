"""Stan programs with data whose log evidence is known, from closed forms or quadrature."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from scipy.special import betaln, gammaln, log_expit, logsumexp


class Case(NamedTuple):
    program: str
    data: dict[str, Any]
    log_evidence: float


def _stan(data: str, parameters: str, model: str) -> str:
    return f"data {{ {data} }}\nparameters {{ {parameters} }}\nmodel {{\n{model}\n}}\n"


def _integral(log_density: Callable[..., Any], *axes: Any) -> float:
    """Sums a density over an even grid, which is exact to many digits for a smooth one."""
    cell = sum(math.log(axis[1] - axis[0]) for axis in axes)
    return float(logsumexp(log_density(*np.meshgrid(*axes, sparse=True))) + cell)


def _normal(y: Any, covariance: Any) -> float:
    return float(stats.multivariate_normal.logpdf(y, cov=covariance))


_SAMPLE = "int N; vector[N] y;"
_OFFSETS = np.array([-0.9, 0.2, 1.1, -0.3, 0.6, -1.4, 0.0])
MIXTURE = _stan(
    f"{_SAMPLE} int K;",
    "vector[K] mu; simplex[K] w;",
    """mu ~ normal(0, 15);
w ~ dirichlet(rep_vector(2, K));
for (n in 1:N)
  target += log_sum_exp(log(w) - 0.5 * square(y[n] - mu)) - 0.5 * log(2 * pi());""",
)


def mixture(components: int, clusters: int) -> Case:
    """A normal mixture with no ordering. Its evidence is a sum over all allocations of the data."""
    size = min(14, 5 * clusters)
    cluster = np.arange(size) % clusters
    y = (
        8.0 * (cluster - (clusters - 1) / 2)
        + np.resize(_OFFSETS, size + 1)[np.arange(size) * 3 % 7]
    )
    members = (np.arange(2**size)[:, None] >> np.arange(size)) & 1
    counts, sums, squares = members.sum(axis=1), members @ y, members @ y**2
    precision = counts + 15.0**-2
    one = np.exp(gammaln(2 + counts) - (squares - sums**2 / precision) / 2) / (15 * precision**0.5)
    first, second = np.zeros(1, int), np.zeros(1, int)  # All pairs of disjoint subsets.
    for bit in 2 ** np.arange(size):
        first, second = np.r_[first, first + bit, first], np.r_[second, second, second + bit]
    several = one
    for _ in range(components - 1):
        several = np.bincount(first + second, several[first] * one[second])
    constant = gammaln(2 * components) - gammaln(2 * components + size)
    exact = math.log(several[-1]) + constant - size * math.log(2 * math.pi) / 2
    return Case(MIXTURE, {"N": size, "y": y, "K": components}, exact)


def reaction_times() -> Case:
    """Three clusters in milliseconds. Chains from ±2 give the wrong one its own component."""
    y = np.r_[280 + 28 * _OFFSETS[:6], 505 + 25 * np.resize(_OFFSETS, 25), 735 + 28 * _OFFSETS]
    model = """mu ~ normal(500, 200);
target += log(2);
w ~ beta(1, 1);
for (n in 1:N)
  target += log_mix(w, normal_lpdf(y[n] | mu[1], 30), normal_lpdf(y[n] | mu[2], 30));"""

    def density(first: Any, second: Any, w: Any) -> Any:
        each = (
            w * stats.norm.pdf(one, first, 30) + (1 - w) * stats.norm.pdf(one, second, 30)
            for one in y
        )
        prior = stats.norm.logpdf(first, 500, 200) + stats.norm.logpdf(second, 500, 200)
        return prior + sum(map(np.log, each))

    means = np.arange(200.0, 820, 4)
    exact = _integral(density, means, means, np.arange(0.005, 1, 0.01))
    program = _stan(_SAMPLE, "ordered[2] mu; real<lower=0, upper=1> w;", model)
    return Case(program, {"N": y.size, "y": y}, exact)


def factor(*, has_scores: bool) -> Case:
    """One factor, whose loadings can all change sign."""
    rng = np.random.default_rng(1)
    y = np.outer(rng.normal(size=40), [1.2, -0.9, 0.7]) + rng.normal(0, 0.6, (40, 3))
    squares = y.T @ y / 0.36

    def density(*loadings: Any) -> Any:
        length = sum(each**2 for each in loadings)
        along = sum(squares[i, j] * loadings[i] * loadings[j] for i, j in np.ndindex(3, 3))
        fit = along / (0.36 + length) - np.trace(squares) - 40 * np.log1p(length / 0.36)
        return (fit - length - 123 * math.log(2 * math.pi) - 120 * math.log(0.36)) / 2

    parameters, model = "vector[3] lambda;", "lambda ~ std_normal();\n"
    if has_scores:
        parameters += " vector[N] eta;"
        model += "eta ~ std_normal();\nfor (n in 1:N) y[n] ~ normal(eta[n] * lambda, 0.6);"
    else:
        model += "y ~ multi_normal(rep_vector(0, 3), add_diag(lambda * lambda', 0.36));"
    program = _stan("int N; array[N] vector[3] y;", parameters, model)
    return Case(program, {"N": 40, "y": y}, _integral(density, *[np.arange(-3, 3, 0.04)] * 3))


def bumps(weights: list[float], centres: list[float], widths: list[float], size: int) -> Case:
    """A likelihood that is a sum of normal bumps along the diagonal of `size` dimensions."""
    model = """vector[K] parts = log(weight);
for (k in 1:K) parts[k] += normal_lpdf(x | centre[k], width[k]);
x ~ normal(0, 10);
target += log_sum_exp(parts);"""
    declared = "int D; int K; vector[K] weight; vector[K] centre; vector[K] width;"
    heights = size * stats.norm.logpdf(centres, 0, np.hypot(10, widths))
    weight = np.array(weights) * np.exp(heights.max() - heights)  # So that these are the shares.
    data = {"D": size, "K": len(weights), "weight": weight, "centre": centres, "width": widths}
    return Case(
        _stan(declared, "vector[D] x;", model), data, heights.max() + math.log(sum(weights))
    )


def squares(size: int) -> Case:
    """Only the squares of the parameters are seen, so each has two signs."""
    y, grid = np.linspace(3, 6, size), np.arange(-4, 4, 0.002)
    exact = sum(
        _integral(
            lambda x, one=one: stats.norm.logpdf(x, 0, 2) + stats.norm.logpdf(one, x**2, 0.3), grid
        )
        for one in y
    )
    program = _stan(_SAMPLE, "vector[N] x;", "x ~ normal(0, 2);\ny ~ normal(square(x), 0.3);")
    return Case(program, {"N": size, "y": y}, exact)


def frequency() -> Case:
    """The frequency of a sine wave, with many local modes of all heights."""
    rng = np.random.default_rng(2)
    t = np.sort(rng.uniform(0, 12, 15))
    y = np.sin(3.3 * t) + rng.normal(0, 0.8, 15)

    def density(rate: Any) -> Any:
        fit = stats.norm.logpdf(y, np.sin(rate[:, None] * t), 0.8).sum(axis=1)
        return fit + stats.lognorm.logpdf(rate, 0.6, scale=math.e)

    model = "rate ~ lognormal(1, 0.6);\ny ~ normal(sin(rate * t), 0.8);"
    program = _stan(f"{_SAMPLE} vector[N] t;", "real<lower=0> rate;", model)
    return Case(program, {"N": 15, "y": y, "t": t}, _integral(density, np.arange(0.01, 60, 0.001)))


def schools(groups: int, spread: float, *, is_centred: bool) -> Case:
    """A hierarchical normal model. Centred, it is a funnel unless the groups differ clearly."""
    y = np.random.default_rng(3).normal(1, math.hypot(1, spread), groups)

    def density(log_tau: Any) -> Any:
        own, mean = 1 + np.exp(2 * log_tau), y.mean()
        within = (groups - 1) * np.log(2 * np.pi * own) + ((y - mean) ** 2).sum() / own
        between = stats.norm.logpdf(mean, 0, np.sqrt(25 + own / groups)) - math.log(groups) / 2
        return between - within / 2 + stats.halfcauchy.logpdf(np.exp(log_tau)) + log_tau

    model = "mu ~ normal(0, 5);\ntau ~ cauchy(0, 1);\ntarget += log(2);\n"
    centred = "theta ~ normal(mu, tau);\ny ~ normal(theta, 1);"
    model += centred if is_centred else "theta ~ std_normal();\ny ~ normal(mu + tau * theta, 1);"
    program = _stan(_SAMPLE, "real mu; real<lower=0> tau; vector[N] theta;", model)
    return Case(program, {"N": groups, "y": y}, _integral(density, np.arange(-20, 8, 0.005)))


def funnel() -> Case:
    """The funnel of Neal (2003), with no data."""
    model = "v ~ normal(0, 3);\nx ~ normal(0, exp(v / 2));"
    return Case(_stan("", "real v; vector[9] x;", model), {}, 0.0)


def banana() -> Case:
    model = "a ~ std_normal();\nb ~ normal(square(a), 0.7);"
    return Case(_stan("", "real a; real b;", model), {}, 0.0)


def heavy_tails(degrees: float, size: int) -> Case:
    """Student t priors, each with one observation that is as heavy-tailed."""
    y, t = np.linspace(-3, 3, size), stats.t(degrees)

    def density(u: Any, one: float) -> Any:
        return t.logpdf(np.sinh(u)) + t.logpdf(one - np.sinh(u)) + np.log(np.cosh(u))

    exact = sum(_integral(partial(density, one=one), np.arange(-15, 15, 0.005)) for one in y)
    model = f"x ~ student_t({degrees}, 0, 1);\ny ~ student_t({degrees}, x, 1);"
    return Case(_stan(_SAMPLE, "vector[N] x;", model), {"N": size, "y": y}, exact)


def conflict() -> Case:
    """Cauchy observations in two distant groups."""
    y = np.array([-40.5, -39.6, -40.1, 59.0, 60.2, 61.1])

    def density(mu: Any) -> Any:
        return stats.norm.logpdf(mu, 0, 100) + stats.cauchy.logpdf(y, mu[:, None]).sum(axis=1)

    program = _stan(_SAMPLE, "real mu;", "mu ~ normal(0, 100);\ny ~ cauchy(mu, 1);")
    return Case(program, {"N": 6, "y": y}, _integral(density, np.arange(-600, 600, 0.02)))


def regression(predictors: int, rows: int, correlation: float = 0, scale: float = 1) -> Case:
    rng = np.random.default_rng(4)
    x = correlation**0.5 * rng.normal(size=(rows, 1))
    x = x + (1 - correlation) ** 0.5 * rng.normal(size=(rows, predictors))
    y = x @ rng.normal(size=predictors) + rng.normal(size=rows)
    model = f"b ~ normal(0, {scale});\ny ~ normal(x * b, 1);"
    program = _stan(f"{_SAMPLE} int P; matrix[N, P] x;", "vector[P] b;", model)
    exact = _normal(y, np.eye(rows) + scale**2 * x @ x.T)
    return Case(program, {"N": rows, "y": y, "P": predictors, "x": x}, exact)


def milliseconds(*, is_proper: bool) -> Case:
    """A normal sample's mean and SD, far from ±2. The SD may have Jeffreys' prior."""
    y = np.random.default_rng(5).normal(620, 90, 30)

    def density(mu: Any, log_sd: Any) -> Any:
        fit = sum(stats.norm.logpdf(one, mu, np.exp(log_sd)) for one in y)
        return fit + stats.norm.logpdf(mu, 500, 200) + is_proper * stats.norm.logpdf(log_sd, 4, 1)

    prior = "sigma ~ lognormal(4, 1);" if is_proper else "target += -log(sigma);"
    model = f"mu ~ normal(500, 200);\n{prior}\ny ~ normal(mu, sigma);"
    exact = _integral(density, np.arange(400.0, 850), np.arange(3, 6.5, 0.01))
    return Case(_stan(_SAMPLE, "real mu; real<lower=0> sigma;", model), {"N": 30, "y": y}, exact)


def binomial() -> Case:
    program = _stan(
        "int y;", "real<lower=0, upper=1> p;", "p ~ beta(0.5, 0.5);\ny ~ binomial(30, p);"
    )
    return Case(program, {"y": 1}, math.log(30) + betaln(1.5, 29.5) - betaln(0.5, 0.5))


def multinomial() -> Case:
    y, model = [9, 0, 4, 17, 2, 6], "p ~ dirichlet(rep_vector(1, 6));\ny ~ multinomial(p);"
    return Case(
        _stan("array[6] int y;", "simplex[6] p;", model), {"y": y}, -math.log(math.comb(43, 5))
    )


def logistic() -> Case:
    """Completely separated outcomes, which give a skewed posterior."""
    x = np.linspace(-2, 2, 12)

    def density(a: Any, b: Any) -> Any:
        fit = sum(log_expit(np.sign(one) * (a + b * one)) for one in x)
        return fit + stats.norm.logpdf(a, 0, 5) + stats.norm.logpdf(b, 0, 5)

    model = "a ~ normal(0, 5);\nb ~ normal(0, 5);\ny ~ bernoulli_logit(a + b * x);"
    program = _stan("vector[12] x; array[12] int y;", "real a; real b;", model)
    return Case(
        program, {"x": x, "y": (x > 0) * 1}, _integral(density, *[np.arange(-35, 35, 0.05)] * 2)
    )


ONE_MODE: dict[str, Callable[[], Case]] = {
    "binomial": binomial,
    "multinomial": multinomial,
    "separated logistic": logistic,
    "mean and SD in ms": partial(milliseconds, is_proper=True),
    "Jeffreys prior": partial(milliseconds, is_proper=False),
    "vague prior": partial(regression, 5, 30, scale=1000),
    "correlated regression": partial(regression, 8, 40, correlation=0.98),
    "200 coefficients": partial(regression, 200, 30, scale=0.05),
    "200 groups": partial(schools, 200, 2, is_centred=True),
    "8 groups, non-centred": partial(schools, 8, 0.5, is_centred=False),
    "Student t, 10 parameters": partial(heavy_tails, 3, 10),
}
SEVERAL_MODES: dict[str, Callable[[], Case]] = {
    "reaction times": reaction_times,
    "mixture of 2": partial(mixture, 2, 2),
    "mixture of 3": partial(mixture, 3, 3),
    "mixture of 4": partial(mixture, 4, 4),
    "mixture of 5": partial(mixture, 5, 5),
    "3 components, 2 clusters": partial(mixture, 3, 2),
    "2 components, 3 clusters": partial(mixture, 2, 3),
    "factor": partial(factor, has_scores=False),
    "factor with scores": partial(factor, has_scores=True),
    "unequal modes": partial(bumps, [0.6, 0.3, 0.1], [-8, 3, 12], [0.2, 1, 0.4], 3),
    "overlapping modes": partial(bumps, [0.5, 0.3, 0.2], [0, 1.8, 9], [1, 0.3, 0.5], 2),
    "signs of 4": partial(squares, 4),
    "frequency": frequency,
    "Cauchy conflict": conflict,
}
HARD: dict[str, Callable[[], Case]] = {
    "spike in a slab": partial(bumps, [0.5, 0.5], [0, 0.5], [1, 0.05], 4),
    "4 components, 2 clusters": partial(mixture, 4, 2),
    "Cauchy, 6 parameters": partial(heavy_tails, 1, 6),
    "banana": banana,
    "8 groups, centred": partial(schools, 8, 0.5, is_centred=True),
    "funnel": funnel,
}
CASES = ONE_MODE | SEVERAL_MODES | HARD
