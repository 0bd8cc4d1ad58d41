"""Model comparisons whose evidence is known exactly."""

from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import special, stats

from bfcheck.estimators.learned import network
from bfcheck.estimators.learned.features import compute_features
from bfcheck.estimators.learned.planning import plan_features


@dataclass(frozen=True)
class Problem:
    simulators: list[Callable]
    """Each takes a generator and a count, and returns that many values of `y`."""
    exact: Callable | None
    """Returns a list with each model's log evidence for stacked values of `y`, if that is known."""
    fixed: dict = field(default_factory=dict)
    inputs: str = "exchangeable"

    def simulate(self, rng, count):
        each = count // len(self.simulators)
        y = np.concatenate([simulator(rng, each) for simulator in self.simulators])
        return y, np.repeat(np.arange(len(self.simulators)), each)

    def features(self, layout, y):
        return compute_features(layout, [ChainMap({"y": each}, self.fixed) for each in y])

    def log_bayes_factors(self, y):
        evidence = np.stack(self.exact(y), axis=1)
        return evidence - evidence[:, :1]

    def plan(self, rng):
        pilot = [{"y": each} for each in self.simulate(rng, 400)[0]]
        return plan_features(pilot, self.fixed, self.inputs)


def train(features, labels, seed=0, members=network.MEMBERS):
    training_set = network.prepare(features, labels, seed)
    trained = [network.start_member(training_set, index) for index in range(members)]
    while not all(member.done for member in trained):
        trained = [network.train_round(member, training_set) for member in trained]
    return network.assemble(trained, training_set)


def rmse_within_five(estimate, exact):
    within = np.abs(exact[:, 1:]) <= 5
    return np.sqrt(np.mean((estimate - exact)[:, 1:][within] ** 2))


def auc(log_bayes_factors, labels):
    second, first = log_bayes_factors[labels == 1, 1], log_bayes_factors[labels == 0, 1]
    return stats.mannwhitneyu(second, first).statistic / (len(first) * len(second))


def counts(n):
    """Geometric counts with p ~ Beta(2, 2), against Poisson with a Gamma(4, 4) rate."""

    def exact(y):
        total = y.sum(axis=1)
        geometric = special.betaln(2 + n, 2 + total) - special.betaln(2, 2)
        poisson = (
            4 * np.log(4)
            - special.gammaln(4)
            + special.gammaln(4 + total)
            - (4 + total) * np.log(4 + n)
            - special.gammaln(y + 1).sum(axis=1)
        )
        return [geometric, poisson]

    return Problem(
        [
            lambda rng, count: rng.negative_binomial(1, rng.beta(2, 2, (count, 1)), (count, n)),
            lambda rng, count: rng.poisson(rng.gamma(4, 1 / 4, (count, 1)), (count, n)),
        ],
        exact,
        {"N": n},
    )


def mixture(n):
    """Two normals of SD 2 with free means, against one of SD 2.5; exact by quadrature."""
    single = gaussian([2.5**2 * np.eye(n) + 1])
    grid = np.linspace(-6, 6, 41)
    log_weights = special.log_softmax(stats.norm.logpdf(grid, scale=1.5))

    def simulate(rng, count):
        means = rng.normal(0, 1.5, (count, 2))
        return rng.normal(np.take_along_axis(means, rng.integers(2, size=(count, n)), 1), 2)

    def evidence(densities):
        log_likelihood = np.log((densities[:, None] + densities[None]) / 2).sum(axis=-1)
        return special.logsumexp(log_likelihood + log_weights + log_weights[:, None])

    def exact(y):
        densities = stats.norm.pdf(y[:, None], grid[:, None], 2)
        return [np.array([evidence(each) for each in densities]), *single.exact(y)]

    return Problem([simulate, *single.simulators], exact, {"N": n})


def waiting_times(n):
    """Exponential with a Gamma(1, 1) rate, against lognormal with a normal log median."""
    logs = stats.multivariate_normal(cov=np.eye(n) + 4)
    return Problem(
        [
            lambda rng, count: rng.exponential(1 / rng.gamma(1, 1, (count, 1)), (count, n)),
            lambda rng, count: np.exp(logs.rvs(count, rng)),
        ],
        lambda y: [
            special.gammaln(1 + n) - (1 + n) * np.log1p(y.sum(axis=1)),
            logs.logpdf(np.log(y)) - np.log(y).sum(axis=1),
        ],
    )


def gaussian(covariances, fixed=None):
    """Linear models with known noise and normal priors, given by their marginal covariances."""
    models = [stats.multivariate_normal(cov=covariance) for covariance in covariances]
    return Problem(
        [lambda rng, count, model=model: model.rvs(count, rng) for model in models],
        lambda y: [model.logpdf(y) for model in models],
        fixed or {},
    )


def slopes(n, width):
    x = np.random.default_rng(1).normal(size=(n, width))
    null = np.eye(n) + 1
    return gaussian([null, null + 0.25 / width * x @ x.T], {"x": 100 + 20 * x.squeeze()})


def polynomials(n):
    """Three models: a constant, a line and a parabola."""
    x = np.linspace(-1.5, 1.5, n)
    terms = [np.eye(n) + 1, 0.25 * np.outer(x, x), 0.25 * np.outer(x**2, x**2)]
    return gaussian(np.cumsum(terms, axis=0), {"x": x})


def crossed_groups():
    """Subjects differ under both models; items only under the second."""
    subject, item = np.indices((8, 6)).reshape(2, -1) + 1
    null = np.eye(48) + 1 + 4 * np.equal.outer(subject, subject)
    return gaussian(
        [null, null + 0.3 * np.equal.outer(item, item)], {"subject": subject, "item": item}
    )


def correlated_cells(rows, cells):
    """Rows of independent cells, against cells that share an effect of their row."""
    shared = np.kron(np.eye(rows), 0.85 * np.eye(cells) + 0.15)
    return in_columns(gaussian([np.eye(rows * cells) + 1, shared + 1]), cells)


def in_columns(flat, width):
    """The same problem, with each vector `y` folded into rows of `width` values."""
    return Problem(
        [
            lambda rng, count, draw=draw: draw(rng, count).reshape(count, -1, width)
            for draw in flat.simulators
        ],
        lambda y: flat.exact(y.reshape(len(y), -1)),
    )


def autoregression(n):
    """White noise against AR(1) of the same variance, so only the order tells them apart."""
    lags = np.abs(np.subtract.outer(np.arange(n), np.arange(n)))
    pair = gaussian([np.eye(n), 0.35**lags])
    return Problem(pair.simulators, pair.exact, inputs="raw")


def clutches():
    """Probit survival by weight, without and with clutch effects; exact by quadrature."""
    clutch = np.repeat(np.arange(1, 9), [4, 9, 6, 10, 5, 8, 7, 11])
    x = np.random.default_rng(2).normal(size=len(clutch))
    member = np.equal.outer(clutch, np.arange(1, 9))
    grid = np.linspace(-3.5, 3.5, 21)
    log_weights = special.log_softmax(-(grid**2) / 2)

    def simulate(rng, count, sd):
        intercept, slope = rng.normal(0, 0.5, (2, count, 1))
        effects = rng.normal(0, sd, (count, 8))[:, clutch - 1]
        return (rng.normal(intercept + slope * x + effects) > 0).astype(int)

    def evidence(y, sd):
        intercept, slope, effect, _ = np.ix_(grid / 2, grid / 2, sd * grid, x)
        linear = intercept + slope * x + effect
        log_yes, log_no = special.log_ndtr(linear), special.log_ndtr(-linear)
        results = []
        for each in y:
            by_clutch = log_yes @ (member * each[:, None]) + log_no @ (member * (1 - each[:, None]))
            marginal = np.log(np.exp(log_weights) @ np.exp(by_clutch)).sum(axis=-1)
            results.append(special.logsumexp(marginal + log_weights + log_weights[:, None]))
        return np.array(results)

    return Problem(
        [lambda rng, count, sd=sd: simulate(rng, count, sd) for sd in (0, 0.7)],
        lambda y: [evidence(y, 0), evidence(y, 0.7)],
        {"N": len(x), "C": 8, "x": x, "clutch": clutch},
    )
