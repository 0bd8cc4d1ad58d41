"""Pairs of mixed models in Stan, with made-up data and log evidences from quadrature."""

import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, stats
from scipy.special import gammaln, log_expit, log_ndtr, logsumexp, roots_hermitenorm


class Pair(NamedTuple):
    """The null model comes first. `mcse` bounds the error of each log evidence."""

    programs: tuple[str, str]
    data: dict[str, Any]
    log_evidences: tuple[float, float]
    mcse: float


_STEP = 0.5  # Of the grid, in SDs of the posterior.
_DEPTH = 20  # The grid ends where the log density has fallen by this much.
_NODES = 80  # Of Gauss-Hermite quadrature.


def _integral(log_density: Callable[..., Any], *start: float) -> float:
    """Sums a density over a grid around its mode, with steps that widen in the tails."""
    fit = optimize.minimize(lambda at: -log_density(*at[:, None])[0], start, method="Nelder-Mead")
    mode, size = fit.x, len(start)
    t = _STEP * np.arange(-60, 61)
    axes, widths, falls = [], [], []
    for unit in np.eye(size):

        def fall(shift: float, unit: Any = unit) -> float:
            return -fit.fun - log_density(*(mode + shift * unit)[:, None])[0]

        sd = 0.01 / math.sqrt(fall(0.01) + fall(-0.01))
        shifts, stretch = 3 * sd * np.sinh(t / 3), np.cosh(t / 3)
        fallen = np.full(t.size, np.inf)
        for side in (range(60, t.size), range(59, -1, -1)):
            for i in side:
                fallen[i] = fall(shifts[i]) - math.log(stretch[i])
                if fallen[i] > _DEPTH:
                    break
        is_kept = np.isfinite(fallen)
        axes.append(shifts[is_kept])
        widths.append(np.log(_STEP * sd * stretch[is_kept]))
        falls.append(fallen[is_kept])
    inside = np.nonzero(np.less(sum(np.ix_(*falls)), 1.5 * _DEPTH))
    points = np.array([mode[k] + axes[k][inside[k]] for k in range(size)])
    batches = np.array_split(points, 1 + points.shape[1] // 200, axis=1)
    heights = np.concatenate([log_density(*batch) for batch in batches])
    return float(logsumexp(heights + sum(widths[k][inside[k]] for k in range(size))))


def linear_model(y: Any, log_sigma: Any, *terms: tuple[Any, Any]) -> Any:
    """The log density of a linear model, with its normal coefficients integrated out.

    A term is some columns and the prior SD of their coefficients. For correlated effects it is a
    stack of columns, one layer for each effect, and the Cholesky factors of their covariance.
    """
    blocks = []
    for columns, scale in terms:
        if columns.ndim == 3:
            blocks += [np.tensordot(scale[:, :, k], columns, 1) for k in range(len(columns))]
        else:
            blocks.append(np.broadcast_to(scale, log_sigma.shape)[:, None, None] * columns)
    rows = y.shape[-1]
    blocks.append(np.broadcast_to(y, (log_sigma.size, rows))[:, :, None])
    joined = np.concatenate(blocks, axis=2) / np.exp(log_sigma)[:, None, None]
    root = np.linalg.cholesky(joined.mT @ joined + np.eye(joined.shape[2]))
    pivots = np.diagonal(root, axis1=1, axis2=2)
    constant = np.log(pivots[:, :-1]).sum(axis=1) + rows * (log_sigma + math.log(2 * math.pi) / 2)
    return (1 - pivots[:, -1] ** 2) / 2 - constant


def _subjects(log_mass: Callable[..., Any], x: Any, y: Any) -> Callable[..., Any]:
    """The log likelihood with a normal intercept integrated out of each row of `x` and `y`."""
    patterns, counts = np.unique(np.stack([x, y], axis=1), axis=0, return_counts=True)
    nodes, weights = roots_hermitenorm(_NODES)

    def log_likelihood(mu: Any, tau: Any, b: Any) -> Any:
        intercepts = (mu + tau * nodes[:, None])[:, :, None, None]
        eta = intercepts + np.multiply.outer(b, patterns[:, 0])
        each = log_mass(patterns[:, 1], eta).sum(axis=-1)
        return logsumexp(each + np.log(weights / weights.sum())[:, None, None], axis=0) @ counts

    return log_likelihood


def on_log(log_pdf: Callable[..., Any], log_value: Any, *shapes: float, scale: float) -> Any:
    """The prior density of a positive parameter's log."""
    return log_pdf(np.exp(log_value), *shapes, scale=scale) + log_value


half_normal = partial(on_log, stats.halfnorm.logpdf)
_half_cauchy = partial(on_log, stats.halfcauchy.logpdf)
_exponential = partial(on_log, stats.expon.logpdf)


def indicators(group: Any) -> Any:
    return np.eye(group.max() + 1)[group]


def _pair(program: str, data: dict[str, Any], null: float, effect: float) -> Pair:
    """In `program`, «this» is in the second model alone. With «this¦that» the first has that."""
    choice = re.compile("«([^¦»]*)¦?([^»]*)»")
    texts = choice.sub(r"\2", program), choice.sub(r"\1", program)
    plain = {name: np.asarray(value).tolist() for name, value in data.items()}
    return Pair(texts, plain, (null, effect), 0.001)


def _stan(data: str, parameters: str, model: str) -> str:
    return f"data {{ {data} }}\nparameters {{ {parameters} }}\nmodel {{\n{model}\n}}\n"


def _layout(sizes: Any) -> tuple[Any, Any]:
    """The group of each row, and a condition that alternates between -0.5 and 0.5."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    return group, np.arange(group.size) % 2 - 0.5


def _grouped(group: Any, x: Any, y: Any) -> dict[str, Any]:
    return {"N": y.size, "J": group.max() + 1, "g": group + 1, "x": x, "y": y}


_DESIGN = "int N; int J; array[N] int<lower=1, upper=J> g; vector[N] x;"
_REALS = f"{_DESIGN} vector[N] y;"
_BINARY = f"{_DESIGN} array[N] int<lower=0, upper=1> y;"
_SCALES = "real<lower=0> tau; real<lower=0> sigma;"


def centred() -> Pair:
    """Centred intercepts in milliseconds, groups of unequal size, and a Cauchy effect."""
    rng = np.random.default_rng(1)
    g, x = _layout(rng.integers(2, 10, 20))
    y = np.round(rng.normal(620, 80, 20)[g] + 25 * x + rng.normal(0, 50, g.size))
    model = """mu ~ normal(600, 200);
«b ~ cauchy(0, 30);
»tau ~ normal(0, 150);
sigma ~ normal(0, 100);
target += 2 * log(2);
a ~ normal(mu, tau);
y ~ normal(a[g]« + b * x», sigma);"""

    def null(tau: Any, sigma: Any, b: Any = 0) -> Any:
        rest = y - 600 - np.multiply.outer(b, x)
        fit = linear_model(rest, sigma, (np.ones((g.size, 1)), 200), (indicators(g), np.exp(tau)))
        return fit + half_normal(tau, scale=150) + half_normal(sigma, scale=100)

    def effect(tau: Any, sigma: Any, b: Any) -> Any:
        return null(tau, sigma, b) + stats.cauchy.logpdf(b, 0, 30)

    program = _stan(_REALS, f"real mu;« real b;» {_SCALES} vector[J] a;", model)
    return _pair(program, _grouped(g, x, y), _integral(null, 4, 4), _integral(effect, 4, 4, 20))


def offset_multiplier() -> Pair:
    """Intercepts that their declaration makes non-centred, and a Student t effect."""
    rng = np.random.default_rng(2)
    g, _ = _layout([4] * 15)
    x = rng.normal(size=g.size)
    y = rng.normal(1, 0.5, 15)[g] + 0.3 * x + rng.normal(size=g.size)
    model = """mu ~ normal(0, 3);
«b ~ student_t(3, 0, 0.5);
»tau ~ exponential(1);
sigma ~ exponential(1);
a ~ normal(mu, tau);
y ~ normal(a[g]« + b * x», sigma);"""

    def null(tau: Any, sigma: Any, b: Any = 0) -> Any:
        rest = y - np.multiply.outer(b, x)
        fit = linear_model(rest, sigma, (np.ones((g.size, 1)), 3), (indicators(g), np.exp(tau)))
        return fit + _exponential(tau, scale=1) + _exponential(sigma, scale=1)

    def effect(tau: Any, sigma: Any, b: Any) -> Any:
        return null(tau, sigma, b) + stats.t.logpdf(b, 3, 0, 0.5)

    parameters = f"real mu;« real b;» {_SCALES} vector<offset=mu, multiplier=tau>[J] a;"
    evidences = _integral(null, -1, 0.1), _integral(effect, -1, 0.1, 0.3)
    return _pair(_stan(_REALS, parameters, model), _grouped(g, x, y), *evidences)


def _fixed(x: Any, mean_sd: float, effect_sd: float) -> tuple[Any, float]:
    """The term of the intercept and the effect. With an SD of 0 there is no effect."""
    return np.c_[np.full(x.size, mean_sd), effect_sd * x], 1


def nested() -> Pair:
    """Pupils in classes in schools, all centred. The first school has one class."""
    rng = np.random.default_rng(3)
    school, _ = _layout([1, 2, 3, 4, 3, 2, 4, 3])
    g, x = _layout(rng.integers(4, 9, school.size))
    y = rng.normal(rng.normal(0, 1.5, 8)[school], 1)[g] + rng.normal(0.3 * x, 0.7)
    model = """mu ~ normal(0, 3);
«b ~ normal(0, 0.5);
»omega ~ normal(0, 2);
tau ~ normal(0, 2);
sigma ~ normal(0, 2);
target += 3 * log(2);
school_mean ~ normal(mu, omega);
for (j in 1:J) class_mean[j] ~ normal(school_mean[school[j]], tau);
for (n in 1:N) y[n] ~ normal(class_mean[g[n]]« + b * x[n]», sigma);"""

    def density(effect_sd: float, omega: Any, tau: Any, sigma: Any) -> Any:
        terms = (indicators(school[g]), np.exp(omega)), (indicators(g), np.exp(tau))
        prior = sum(half_normal(each, scale=2) for each in (omega, tau, sigma))
        return prior + linear_model(y, sigma, _fixed(x, 3, effect_sd), *terms)

    program = _stan(
        f"{_REALS} int S; array[J] int<lower=1, upper=S> school;",
        f"real mu;« real b;» real<lower=0> omega; {_SCALES}"
        " vector[S] school_mean; vector[J] class_mean;",
        model,
    )
    evidences = (_integral(partial(density, sd), 0.3, 0.1, -0.3) for sd in (0, 0.5))
    return _pair(program, _grouped(g, x, y) | {"S": 8, "school": school + 1}, *evidences)


def crossed(subject_sd: float, item_sd: float) -> Pair:
    """Non-centred subjects by items, with a fifth of the cells missing."""
    rng = np.random.default_rng(4)
    g, item = np.nonzero(rng.random((14, 10)) < 0.8)
    x = (g + item) % 2 - 0.5
    y = rng.normal(0, subject_sd, 14)[g] + rng.normal(0, item_sd, 10)[item] + rng.normal(0.4 * x)
    model = """vector[J] u = tau * z;
vector[K] w = omega * v;
mu ~ normal(0, 2);
«b ~ normal(0, 0.5);
»omega ~ std_normal();
tau ~ std_normal();
sigma ~ std_normal();
target += 3 * log(2);
z ~ std_normal();
v ~ std_normal();
y ~ normal(mu« + b * x» + u[g] + w[item], sigma);"""

    def density(effect_sd: float, omega: Any, tau: Any, sigma: Any) -> Any:
        terms = (indicators(item), np.exp(omega)), (indicators(g), np.exp(tau))
        prior = sum(half_normal(each, scale=1) for each in (omega, tau, sigma))
        return prior + linear_model(y, sigma, _fixed(x, 2, effect_sd), *terms)

    program = _stan(
        f"{_REALS} int K; array[N] int<lower=1, upper=K> item;",
        f"real mu;« real b;» real<lower=0> omega; {_SCALES} vector[J] z; vector[K] v;",
        model,
    )
    evidences = (_integral(partial(density, sd), -1, -1, 0.1) for sd in (0, 0.5))
    return _pair(program, _grouped(g, x, y) | {"K": 10, "item": item + 1}, *evidences)


def slopes(*, is_centred: bool) -> Pair:
    """Correlated intercepts and slopes, through `multi_normal` or else a Cholesky factor."""
    rng = np.random.default_rng(5 if is_centred else 6)
    g, _ = _layout(rng.integers(5, 9, 10))
    x = rng.normal(size=g.size)
    spread = 1 if is_centred else 0.3  # Centred slopes that hardly differ would be a funnel.
    own = rng.normal(size=(10, 2)) @ np.array([[1, 0.5 * spread], [0, 0.85 * spread]])
    y = own[g, 0] + (0.5 + own[g, 1]) * x + rng.normal(0, 0.6, g.size)
    parameters = "real mu;« real b;» vector<lower=0>[2] tau; real<lower=0> sigma; "
    model = """mu ~ normal(0, 2);
«b ~ std_normal();
»tau ~ std_normal();
sigma ~ std_normal();
target += 3 * log(2);
"""
    if is_centred:
        parameters += "corr_matrix[2] Omega; array[J] vector[2] u;"
        model += """Omega ~ lkj_corr(2);
u ~ multi_normal([mu, «b¦0»]', quad_form_diag(Omega, tau));
for (n in 1:N) y[n] ~ normal(u[g[n], 1] + u[g[n], 2] * x[n], sigma);"""
    else:
        parameters += "cholesky_factor_corr[2] L; matrix[2, J] z;"
        model += """L ~ lkj_corr_cholesky(2);
to_vector(z) ~ std_normal();
matrix[J, 2] u = (diag_pre_multiply(tau, L) * z)';
y ~ normal(mu + u[g, 1] + «(b + u[g, 2])¦u[g, 2]» .* x, sigma);"""
    columns = np.array([indicators(g), indicators(g) * x[:, None]])

    def density(effect_sd: float, first: Any, second: Any, fisher: Any, sigma: Any) -> Any:
        root = np.zeros((sigma.size, 2, 2))
        root[:, 0, 0] = np.exp(first)
        root[:, 1] = np.c_[np.tanh(fisher), 1 / np.cosh(fisher)] * np.exp(second)[:, None]
        prior = sum(half_normal(each, scale=1) for each in (first, second, sigma))
        lkj = math.log(0.75) - 4 * np.log(np.cosh(fisher))
        return prior + lkj + linear_model(y, sigma, _fixed(x, 2, effect_sd), (columns, root))

    evidences = (_integral(partial(density, sd), 0.1, -0.5, 0.3, -0.5) for sd in (0, 1))
    return _pair(_stan(_REALS, parameters, model), _grouped(g, x, y), *evidences)


def added_slope() -> Pair:
    """Only the second model lets the effect vary between subjects."""
    rng = np.random.default_rng(7)
    g, x = _layout([8] * 15)
    y = rng.normal(0, 0.8, 15)[g] + rng.normal(0.5, 0.7, 15)[g] * x + rng.normal(size=g.size)
    model = """mu ~ normal(0, 2);
b ~ std_normal();
tau ~ exponential(1);
sigma ~ exponential(1);
z ~ std_normal();
«omega ~ exponential(2);
v ~ std_normal();
»y ~ normal(mu + b * x + tau * z[g]« + omega * v[g] .* x», sigma);"""

    def null(tau: Any, sigma: Any, *more: tuple[Any, Any]) -> Any:
        fit = linear_model(y, sigma, _fixed(x, 2, 1), (indicators(g), np.exp(tau)), *more)
        return fit + _exponential(tau, scale=1) + _exponential(sigma, scale=1)

    def effect(tau: Any, sigma: Any, omega: Any) -> Any:
        term = indicators(g) * x[:, None], np.exp(omega)
        return null(tau, sigma, term) + _exponential(omega, scale=0.5)

    parameters = f"real mu; real b; {_SCALES} vector[J] z;« real<lower=0> omega; vector[J] v;»"
    evidences = _integral(null, -0.3, 0.1), _integral(effect, -0.3, 0.1, -0.5)
    return _pair(_stan(_REALS, parameters, model), _grouped(g, x, y), *evidences)


def _intercepts(seed: int, sizes: list[int], prior: str, log_prior: Callable[..., Any]) -> Pair:
    """Non-centred intercepts whose SD has this prior. `log_prior` is the density of its log."""
    rng = np.random.default_rng(seed)
    g, x = _layout(sizes)
    y = rng.normal(0, 0.8, len(sizes))[g] + rng.normal(0.5 * x)
    model = f"""mu ~ normal(0, 2);
«b ~ normal(0, 0.5);
»{prior}
sigma ~ exponential(1);
z ~ std_normal();
y ~ normal(mu« + b * x» + tau * z[g], sigma);"""

    def density(effect_sd: float, tau: Any, sigma: Any) -> Any:
        fit = linear_model(y, sigma, _fixed(x, 2, effect_sd), (indicators(g), np.exp(tau)))
        return fit + log_prior(tau) + _exponential(sigma, scale=1)

    program = _stan(_REALS, f"real mu;« real b;» {_SCALES} vector[J] z;", model)
    evidences = (_integral(partial(density, sd), -0.3, 0.1) for sd in (0, 0.5))
    return _pair(program, _grouped(g, x, y), *evidences)


def three_groups() -> Pair:
    """So few groups that the SD keeps much of its half-Cauchy tail."""
    prior = "tau ~ cauchy(0, 1);\ntarget += log(2);"
    return _intercepts(8, [12, 20, 8], prior, partial(_half_cauchy, scale=1))


def gamma_sd(trials: int) -> Pair:
    """A gamma(0.01, 0.01) prior, which has most of its mass on SDs below 1e-10."""

    def log_prior(tau: Any) -> Any:
        return 0.01 * (math.log(0.01) + tau - np.exp(tau)) - gammaln(0.01)

    return _intercepts(9, [trials] * 12, "tau ~ gamma(0.01, 0.01);", log_prior)


def few_trials() -> Pair:
    """150 subjects with 3 binary trials each, so that no intercept is nearly normal."""
    rng = np.random.default_rng(10)
    g, x = _layout([3] * 150)
    y = (rng.normal(0.5, 1.8, 150)[g] + 0.6 * x + rng.logistic(size=g.size) > 0) * 1
    model = """mu ~ normal(0, 1.5);
«b ~ std_normal();
»tau ~ normal(0, 2);
target += log(2);
z ~ std_normal();
y ~ bernoulli_logit(mu« + b * x» + tau * z[g]);"""
    fit = _subjects(lambda y, eta: log_expit((2 * y - 1) * eta), *np.reshape([x, y], (2, -1, 3)))

    def null(mu: Any, tau: Any, b: Any = 0) -> Any:
        return fit(mu, np.exp(tau), b) + stats.norm.logpdf(mu, 0, 1.5) + half_normal(tau, scale=2)

    def effect(mu: Any, tau: Any, b: Any) -> Any:
        return null(mu, tau, b) + stats.norm.logpdf(b)

    program = _stan(_BINARY, "real mu;« real b;» real<lower=0> tau; vector[J] z;", model)
    evidences = _integral(null, 0.5, 0.5), _integral(effect, 0.5, 0.5, 0.5)
    return _pair(program, _grouped(g, x, y), *evidences)


def added_intercept() -> Pair:
    """A probit regression. The first model has no random effect at all."""
    rng = np.random.default_rng(11)
    g, x = _layout([6] * 25)
    y = (rng.normal(0.2, 0.5, 25)[g] + rng.normal(0.6 * x) > 0) * 1
    model = """mu ~ std_normal();
b ~ std_normal();
«tau ~ std_normal();
target += log(2);
z ~ std_normal();
»y ~ bernoulli(Phi(mu + b * x« + tau * z[g]»));"""
    fit = _subjects(lambda y, eta: log_ndtr((2 * y - 1) * eta), *np.reshape([x, y], (2, -1, 6)))

    def null(mu: Any, b: Any, sd: Any = 0) -> Any:
        return fit(mu, sd, b) + stats.norm.logpdf(mu) + stats.norm.logpdf(b)

    def effect(mu: Any, b: Any, tau: Any) -> Any:
        return null(mu, b, np.exp(tau)) + half_normal(tau, scale=1)

    program = _stan(_BINARY, "real mu; real b;« real<lower=0> tau; vector[J] z;»", model)
    evidences = _integral(null, 0.2, 0.5), _integral(effect, 0.2, 0.5, -0.7)
    return _pair(program, _grouped(g, x, y), *evidences)


def poisson() -> Pair:
    """Counts with centred intercepts, whose variance has an inverse-gamma prior."""
    rng = np.random.default_rng(12)
    g, x = _layout([4] * 24)
    y = rng.poisson(np.exp(rng.normal(0.5, 0.6, 24)[g] + 0.3 * x))
    model = """mu ~ normal(0, 2);
«b ~ cauchy(0, 0.5);
»variance_a ~ inv_gamma(0.01, 0.01);
a ~ normal(mu, sqrt(variance_a));
y ~ poisson_log(a[g]« + b * x»);"""
    fit = _subjects(
        lambda y, eta: y * eta - np.exp(eta) - gammaln(y + 1), *np.reshape([x, y], (2, -1, 4))
    )

    def null(mu: Any, variance: Any, b: Any = 0) -> Any:
        prior = on_log(stats.invgamma.logpdf, variance, 0.01, scale=0.01)
        return fit(mu, np.exp(variance / 2), b) + prior + stats.norm.logpdf(mu, 0, 2)

    def effect(mu: Any, variance: Any, b: Any) -> Any:
        return null(mu, variance, b) + stats.cauchy.logpdf(b, 0, 0.5)

    parameters = "real mu;« real b;» real<lower=0> variance_a; vector[J] a;"
    program = _stan(f"{_DESIGN} array[N] int<lower=0> y;", parameters, model)
    evidences = _integral(null, 0.5, -1), _integral(effect, 0.5, -1, 0.3)
    return _pair(program, _grouped(g, x, y), *evidences)


WRITTEN: dict[str, Callable[[], Pair]] = {
    "centred": centred,
    "offset_multiplier": offset_multiplier,
    "nested": nested,
    "crossed": partial(crossed, 0.8, 0.5),
    "sds_near_zero": partial(crossed, 0, 0),
    "multi_normal": partial(slopes, is_centred=True),
    "cholesky": partial(slopes, is_centred=False),
    "added_slope": added_slope,
    "three_groups": three_groups,
    "gamma_sd": partial(gamma_sd, 6),
    "gamma_spike": partial(gamma_sd, 4),  # About half of the posterior has an SD below 0.007.
    "few_trials": few_trials,
    "added_intercept": added_intercept,
    "poisson": poisson,
}
