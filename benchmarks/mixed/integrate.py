"""Computes the log evidences of the pairs that fits.R saved, without Stan or bfcheck.

Run `python -m benchmarks.mixed.integrate FOLDER [NAME ...]`. Only the data are read from the
fits. The priors are written out here, brms's defaults among them.
"""

import json
import math
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize, stats
from scipy.special import expit, gammaln, log_expit, logsumexp, roots_hermitenorm

from benchmarks.mixed.written import half_normal, indicators, linear_model, on_log

# A density of unconstrained parameters, each given as an array of points, and a start.
Model = tuple[Callable[..., Any], Sequence[float]]

_NODES, _WEIGHTS = roots_hermitenorm(60)
_WEIGHTS /= _WEIGHTS.sum()


def _evidence(log_density: Callable[..., Any], start: Sequence[float]) -> tuple[float, float]:
    """Importance sampling from a fitted Student t, with an error from 16 Sobol sequences."""
    size, rng = len(start), np.random.default_rng(1)
    degrees = 10 if size > 20 else 3  # The log of an SD that may be near 0 has a long tail.

    def cost(at: Any) -> tuple[float, Any]:
        heights = -log_density(*(at + np.eye(size + 1, size, -1) * 1e-6).T)
        return heights[0], (heights[1:] - heights[0]) / 1e-6

    def draw(mean: Any, shape: Any, count: int) -> tuple[Any, Any]:
        cube = stats.qmc.Sobol(size + 1, seed=rng).random(count) + 2.0**-31
        normal = stats.norm.ppf(cube[:, 1:]) @ np.linalg.cholesky(shape).T
        points = mean + normal / np.sqrt(stats.chi2.ppf(cube[:, :1], degrees) / degrees)
        heights = np.full(count, -np.inf)
        near = np.flatnonzero((np.abs(points - mean) < 25 * np.sqrt(np.diag(shape))).all(axis=1))
        with np.errstate(all="ignore"):  # Far in the tails, where the density is 0.
            for batch in np.array_split(near, count // 32):
                heights[batch] = np.fmax(log_density(*points[batch].T), -np.inf)
        return points, heights - stats.multivariate_t.logpdf(points, mean, shape, degrees)

    mean = optimize.minimize(cost, start, jac=True, method="L-BFGS-B").x
    hessian = np.array([cost(mean + step)[1] - cost(mean)[1] for step in 0.01 * np.eye(size)])
    shape = np.linalg.inv((hessian + hessian.T) / 0.02)
    for _ in range(3):
        points, log_weights = draw(mean, shape, 8192)
        weights = np.exp(log_weights - log_weights.max())
        mean, shape = weights @ points / weights.sum(), np.cov(points.T, aweights=weights)
    each = np.array([logsumexp(draw(mean, shape, 4096)[1]) - math.log(4096) for _ in range(16)])
    return float(logsumexp(each) - math.log(16)), float(stats.sem(each))


def _half_t(log_value: Any, scale: float = 2.5) -> Any:
    return math.log(2) + on_log(stats.t.logpdf, log_value, 3, scale=scale)


def _slope(coefficients: Any, sd: float, x: Any) -> tuple[Any, Any]:
    """The centred effect in each row and its log prior, which are 0 without a coefficient."""
    if not coefficients:
        return 0, 0
    return np.outer(coefficients[0], x - x.mean()), stats.norm.logpdf(coefficients[0], 0, sd)


def _shifted(eta: Any, log_sd: Any) -> Any:
    """Adds a subject's effect at each node, which gives an array of points by nodes by rows."""
    return eta[:, None] + np.outer(np.exp(log_sd), _NODES)[:, :, None]


def _over_nodes(by_subject: Any, weights: Any = _WEIGHTS) -> Any:
    return logsumexp(by_subject + np.log(weights)[:, None], axis=1).sum(axis=1)


def _root(first: Any, second: Any, fisher: Any) -> Any:
    """The Cholesky factors for two log SDs and the Fisher transform of their correlation."""
    root = np.zeros((first.size, 2, 2))
    root[:, 0, 0] = np.exp(first)
    root[:, 1] = np.c_[np.tanh(fisher), 1 / np.cosh(fisher)] * np.exp(second)[:, None]
    return root


def _uniform_correlation(fisher: Any) -> Any:
    return -math.log(2) - 2 * np.log(np.cosh(fisher))


def sleepstudy(data: dict[str, Any], has_effect: bool) -> Model:
    days, members = data["Z_1_2"], indicators(data["J_1"] - 1)
    columns = np.array([members, members * days[:, None]])
    effect = (days - days.mean())[:, None], 10 * has_effect

    def density(mu: Any, first: Any, second: Any, fisher: Any, sigma: Any) -> Any:
        rest = data["Y"] - mu[:, None]
        fit = linear_model(rest, sigma, effect, (columns, _root(first, second, fisher)))
        prior = sum(_half_t(each, 59.3) for each in (first, second, sigma))
        return fit + prior + _uniform_correlation(fisher) + stats.t.logpdf(mu, 3, 288.7, 59.3)

    return density, [280, 3, 2, 0, 3]


def verbagg(data: dict[str, Any], has_effect: bool) -> Model:
    """Samples the items' whole logits. Everyone answered every item."""
    x, y = data["X"][:, 1:] - data["X"][:, 1:].mean(axis=0), data["Y"]
    people, items = indicators(data["J_1"] - 1), indicators(data["J_2"] - 1)
    traits = people.T @ x[:, [0, 4][: 1 + has_effect]] / 24
    kinds, kind = np.unique(traits.round(9), axis=0, return_inverse=True)
    features, scores, totals = items.T @ x[:, 1:4] / 316, y @ people, y @ items

    def density(*parameters: Any) -> Any:
        person_sd, item_sd, mu = parameters[:3]
        logits, b = np.array(parameters[3:27]).T, np.array(parameters[27:]).T
        own = _shifted(b[:, 3:] @ kinds.T, person_sd)
        odds, product = np.exp(own), np.ones(own.shape)
        with np.errstate(over="ignore"):  # At the outermost nodes, which carry no weight.
            for item in np.exp(logits).T:
                product *= 1 + odds * item[:, None, None]
        fit = logits @ totals + _over_nodes(own[:, :, kind] * scores - np.log(product)[:, :, kind])
        means = mu[:, None] + b[:, :3] @ features.T
        fit += stats.norm.logpdf(logits, means, np.exp(item_sd)[:, None]).sum(axis=1)
        prior = stats.norm.logpdf(b).sum(axis=1) + stats.t.logpdf(mu, 3, 0, 2.5)
        return fit + prior + _half_t(person_sd) + _half_t(item_sd)

    return density, [0.3, -0.5, 0, *np.log(totals / (316 - totals)), *[0] * (4 + has_effect)]


def ordinal(data: dict[str, Any], has_effect: bool) -> Model:
    """As in brms, the prior of the three ordered thresholds has a mass of 1/6."""
    y, members, item = data["Y"], indicators(data["J_2"] - 1), data["J_1"] - 1
    rough = 1.6 * (np.bincount(item, y) / 16 - y.mean())

    def density(subject_sd: Any, item_sd: Any, lowest: Any, *more: Any) -> Any:
        # The items are scaled by their approximate posterior given the SD, to remove a funnel.
        raw, sd = np.array(more[2:10]).T, np.exp(item_sd)[:, None]
        mean, precision = raw.mean(axis=1, keepdims=True), 1 + 4 * sd**2
        z = mean + (raw - mean) / np.sqrt(precision) + 4 * sd * rough / precision
        cuts = np.cumsum([lowest, *np.exp(more[:2])], axis=0).T + sd * mean
        effect, prior = _slope(more[10:], 1, data["X"][:, -1] if has_effect else None)
        eta = _shifted(effect + sd * z[:, item], subject_sd)
        ends = np.pad(cuts, [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))[:, None]
        mass = expit(ends[:, :, y] - eta) * expit(eta - ends[:, :, y - 1])
        mass *= -np.expm1(ends[:, :, y - 1] - ends[:, :, y])
        prior += stats.t.logpdf(cuts, 3, 0, 2.5).sum(axis=1) + sum(more[:2])
        prior += half_normal(subject_sd, scale=1) + half_normal(item_sd, scale=1)
        fit = _over_nodes(np.log(mass + 1e-300) @ members)
        return fit + prior + stats.norm.logpdf(z).sum(axis=1) - 3.5 * np.log(precision[:, 0])

    return density, [0, -1, -1] + [0] * (10 + has_effect)


def negative_binomial(data: dict[str, Any], has_effect: bool) -> Model:
    y, members = data["Y"], indicators(data["J_1"] - 1)

    def density(mu: Any, tau: Any, log_shape: Any, *b: Any) -> Any:
        effect, prior = _slope(b, 0.5, data["X"][:, -1])
        odds = _shifted((mu - log_shape)[:, None] + effect + data["offsets"], tau)
        shape = np.exp(log_shape)[:, None]
        fit = _over_nodes((y * odds - (y + shape[:, None]) * np.log1p(np.exp(odds))) @ members)
        fit += (gammaln(y + shape) - gammaln(shape) - gammaln(y + 1)).sum(axis=1)
        prior += stats.t.logpdf(mu, 3, 0.5716273, 2.5) + half_normal(tau, scale=1)
        return fit + prior + on_log(stats.gamma.logpdf, log_shape, 2, scale=2)

    return density, [1, -1, 1] + [0] * has_effect


def shifted_lognormal(data: dict[str, Any], has_effect: bool) -> Model:
    y, x, members = data["Y"], data["Z_1_2"][:, None], indicators(data["J_1"] - 1)
    fixed = np.c_[np.ones(y.size), 0.2 * has_effect * (x - x.mean())], 1

    def density(shift: Any, first: Any, second: Any, sigma: Any) -> Any:
        logs = np.log(y - y.min() * expit(shift)[:, None])
        terms = (members, np.exp(first)), (members * x, np.exp(second))
        fit = linear_model(logs - 6, sigma, fixed, *terms) - logs.sum(axis=1)
        prior = half_normal(first, scale=0.5) + half_normal(second, scale=0.5)
        return fit + prior + half_normal(sigma, scale=1) + stats.logistic.logpdf(shift)

    return density, [1, -1, -2, -1]


def distributional(data: dict[str, Any], has_effect: bool) -> Model:
    members = indicators(data["J_1"] - 1)
    counts = members.sum(axis=0)

    def density(mu: Any, tau: Any, sigma: Any, omega: Any, *b: Any) -> Any:
        effect, prior = _slope(b, 0.5, data["X"][:, -1])
        rest = (data["Y"] - mu[:, None] - effect)[:, None]
        between = (rest @ members) ** 2 / counts
        within = rest**2 @ members - between
        own = np.exp(2 * _shifted(sigma[:, None], omega))
        whole = own + counts * np.exp(2 * tau)[:, None, None]
        spread = (counts - 1) * np.log(2 * np.pi * own) + np.log(2 * np.pi * whole)
        prior += stats.t.logpdf(mu, 3, 0.1, 2.5) + stats.t.logpdf(sigma, 3, 0, 2.5)
        prior += half_normal(tau, scale=1) + half_normal(omega, scale=0.5)
        return prior + _over_nodes(-(spread + within / own + between / whole) / 2)

    return density, [0, -0.5, 0, -1] + [0] * has_effect


def bernoulli_defaults(data: dict[str, Any], has_effect: bool) -> Model:
    x, y, members = np.array([-0.5, 0.5]), data["Y"], indicators(data["J_1"] - 1)
    cells = data["Z_1_2"] == x[:, None]
    successes, trials = (cells * y) @ members, (cells * 1) @ members
    nodes, weights = roots_hermitenorm(30)
    z = np.reshape(np.meshgrid(nodes, nodes), (2, -1))
    weights = np.outer(weights, weights).ravel() / weights.sum() ** 2

    def density(mu: Any, first: Any, second: Any, fisher: Any, *b: Any) -> Any:
        effect, prior = _slope(b, 1, x)
        own = (_root(first, second, fisher) @ z).mT @ [[1, 1], x]
        eta = (mu[:, None] + effect)[:, None] + own
        prior += stats.t.logpdf(mu, 3, 0, 2.5) + _half_t(first) + _half_t(second)
        fit = _over_nodes(eta @ successes + log_expit(-eta) @ trials, weights)
        return fit + prior + _uniform_correlation(fisher)

    return density, [0.5, 0, -1, 0] + [0] * has_effect


def zero_inflated(data: dict[str, Any], has_effect: bool) -> Model:
    y, members = data["Y"], indicators(data["J_1"] - 1)

    def density(mu: Any, tau: Any, zeros: Any, *b: Any) -> Any:
        effect, prior = _slope(b, 0.5, data["X"][:, -1])
        eta = _shifted(mu[:, None] + effect + np.zeros(y.size), tau)
        mass = y * eta - np.exp(eta) - gammaln(y + 1) + log_expit(-zeros)[:, None, None]
        mass[..., y == 0] = np.logaddexp(mass[..., y == 0], log_expit(zeros)[:, None, None])
        prior += stats.t.logpdf(mu, 3, 0.7, 2.5) + half_normal(tau, scale=1)
        return _over_nodes(mass @ members) + prior + stats.logistic.logpdf(zeros)

    return density, [1, -1, -1] + [0] * has_effect


MODELS = {
    model.__name__: model
    for model in (
        sleepstudy, verbagg, ordinal, negative_binomial, shifted_lognormal, distributional,
        bernoulli_defaults, zero_inflated,
    )
}  # fmt: skip


def _data(fit: Path) -> dict[str, Any]:
    script = "cat(jsonlite::toJSON(c(brms::standata(readRDS(commandArgs(TRUE)))), digits = NA))"
    text = subprocess.check_output(["Rscript", "-e", script, fit])
    return {name: np.array(value) for name, value in json.loads(text).items()}


def main(folder: str, *names: str) -> None:
    for name in names or MODELS:
        for index in (0, 1):
            model = MODELS[name](_data(Path(folder, name, f"h{index}.rds")), index == 1)
            estimate, error = _evidence(*model)
            print(f"{name} h{index}: {estimate:.4f} ± {error:.4f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
