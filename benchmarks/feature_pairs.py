"""Small model comparisons, each of a kind that some family of DeepBF features is there for."""

import runpy
from dataclasses import replace

import numpy as np
from scipy import special, stats

from benchmarks.measuring import ROOT
from tests.estimators.learned.problems import Problem, gaussian, in_columns

X = np.random.default_rng(1).normal(size=48)
GROUP = np.repeat(np.arange(1, 9), 6)
SAME_GROUP = np.equal.outer(GROUP, GROUP)
NOISE = np.eye(48) + 1
"""The covariance of 48 observations with unit noise and a standard normal intercept."""


def _by_setting(simulate, settings, log_evidence=None, **options):
    """Make one model from each setting, the last argument of `simulate` and `log_evidence`."""
    return Problem(
        [lambda rng, count, each=each: simulate(rng, count, each) for each in settings],
        log_evidence and (lambda y: [log_evidence(y, each) for each in settings]),
        **options,
    )


def _normal_mixtures(*models, **options):
    """Make each model from a list of covariance matrices, of which it picks one at random."""

    def simulate(rng, count, covariances):
        sizes = rng.multinomial(count, np.full(len(covariances), 1 / len(covariances)))
        draws = zip(gaussian(covariances).simulators, sizes, strict=True)
        return np.vstack([draw(rng, size) for draw, size in draws])

    def log_evidence(y, covariances):
        return special.logsumexp(gaussian(covariances).exact(y), axis=0, b=1 / len(covariances))

    return _by_setting(simulate, models, log_evidence, **options)


def weapons():
    simulate = runpy.run_path(str(ROOT / "audits" / "weapons.py"))["simulate"]
    data = {"participants": 42, "trials": 36}
    return _by_setting(
        lambda rng, count, model: [
            simulate(model, data, rng)["data"]["correct"] for _ in range(count)
        ],
        ("dissociation", "stroop"),
    )


def t_tails():
    locations = np.linspace(-2, 2, 21)

    def log_evidence(y, errors):
        return special.logsumexp([errors.logpdf(y - each).sum(1) for each in locations], 0, 1 / 21)

    return _by_setting(
        lambda rng, count, errors: rng.choice(locations, (count, 1)) + errors.rvs((count, 50), rng),
        (stats.t(1.5), stats.t(3, scale=1.2)),
        log_evidence,
    )


def extra_zeros():
    def simulate(rng, count, share):
        means = rng.lognormal(2, 0.7, (count, 1))
        return rng.negative_binomial(2, 2 / (2 + means), (count, 50)) * (
            rng.random((count, 50)) > share
        )

    return _by_setting(simulate, (0, 0.1))


def three_or_four_modes():
    return _by_setting(
        lambda rng, count, modes: rng.normal(
            rng.normal(size=(count, 1)) + rng.choice(modes, (count, 60)), 0.4
        ),
        ([-1.22, 0, 1.22], [-1.34, -0.45, 0.45, 1.34]),
    )


def varying_sample_size():
    def simulate(rng, count, sd):
        samples = (rng.normal(rng.normal(0, sd), size=n) for n in rng.integers(5, 200, count))
        return np.fromiter(samples, dtype=object)

    def log_evidence(y, sd):
        means, sizes = np.array([(each.mean(), each.size) for each in y]).T
        return stats.norm.logpdf(means, scale=np.sqrt(sd**2 + 1 / sizes))

    return _by_setting(simulate, (0, 0.5), log_evidence)


def two_samples():
    null, sign = np.eye(40) + 100**2, np.tile([-0.5, 0.5], 20)
    return in_columns(gaussian([null, null + 0.5 * np.outer(sign, sign)]), 2)


def which_columns_correlate():
    first = np.array([[1, 0.25, 0], [0.25, 1, 0], [0, 0, 1]])
    return in_columns(
        gaussian([np.kron(np.eye(30), each) + 1 for each in (first, np.flip(first))]), 3
    )


def curved_dependence():
    def simulate(rng, count, curvature):
        x = rng.normal(size=(count, 40))
        return np.stack([x, rng.normal(curvature * (x**2 - 1))], axis=-1)

    return _by_setting(
        simulate,
        (0, 0.2),
        lambda y, curvature: stats.norm.logpdf(y[..., 1], curvature * (y[..., 0] ** 2 - 1)).sum(1),
    )


def two_clusters():
    centre = np.array([0.9, 0.9, -0.9])
    single = stats.multivariate_normal(cov=np.eye(3) + np.outer(centre, centre))

    def exact(y):
        by_cluster = [stats.norm.logpdf(y, sign * centre).sum(2) for sign in (-1, 1)]
        return [single.logpdf(y).sum(1), special.logsumexp(by_cluster, 0, 0.5).sum(1)]

    return Problem(
        [
            lambda rng, count: single.rvs((count, 40), rng),
            lambda rng, count: rng.normal(rng.choice([-1, 1], (count, 40, 1)) * centre),
        ],
        exact,
    )


def common_factor():
    def simulate(rng, count, loading):
        loadings = loading * rng.choice([-1, 1], (count, 1, 12))
        return rng.normal(loadings * rng.normal(size=(count, 30, 1)), np.sqrt(1 - loading**2))

    return _by_setting(simulate, (0, 0.35))


def twelve_column_means():
    null = np.eye(120) + 1
    return in_columns(gaussian([null, null + 0.1 * np.tile(np.eye(12), (10, 10))]), 12)


def twelve_columns_with_t_tails():
    return _by_setting(
        lambda rng, count, errors: errors.rvs((count, 10, 12), rng),
        (stats.norm(), stats.t(6, scale=1.5**-0.5)),
        lambda y, errors: errors.logpdf(y).sum(axis=(1, 2)),
    )


def t_residuals():
    def simulate(rng, count, errors):
        intercept, slope = rng.normal(size=(2, count, 1))
        return intercept + 3 * slope * X + errors.rvs((count, 48), rng)

    return _by_setting(simulate, (stats.norm(), stats.t(4, scale=0.5**0.5)), fixed={"x": X})


def unequal_variance():
    line = 1 + np.outer(X, X)
    unequal = [np.diag(np.exp(rate * X)) + line for rate in (-0.6, 0.6)]
    return _normal_mixtures([np.eye(48) + line], unequal, fixed={"x": X})


def uneven_groups():
    group = np.repeat(np.arange(1, 17), [1, 1, 2, 2] * 3 + [4, 8, 12, 18])
    null = np.eye(60) + 1
    return gaussian([null, null + 0.4 * np.equal.outer(group, group)], {"group": group})


def one_group_differs():
    null = NOISE + 0.1 * SAME_GROUP
    return gaussian([null, null + 2 * np.outer(GROUP == 4, GROUP == 4)], {"group": GROUP})


def group_variances():
    log_variances = np.random.default_rng(1).permuted(np.tile([-0.8, 0.8], (40, 4)), axis=1)
    unequal = [np.diag(np.exp(each[GROUP - 1])) + 1 + SAME_GROUP for each in log_variances]
    equal = np.cosh(0.8) * np.eye(48) + 1 + SAME_GROUP
    return _normal_mixtures([equal], unequal, fixed={"group": GROUP})


def varying_slopes():
    null = NOISE + np.outer(X, X) + 0.3 * SAME_GROUP
    return gaussian([null, null + 0.3 * SAME_GROUP * np.outer(X, X)], {"x": X, "group": GROUP})


def interaction():
    a, b, _ = np.indices((3, 3, 5)).reshape(3, -1) + 1
    same_a, same_b = np.equal.outer(a, a), np.equal.outer(b, b)
    null = np.eye(45) + 1 + same_a + same_b
    return gaussian([null, null + 0.5 * (same_a & same_b)], {"a": a, "b": b})


def multinomial_cells():
    return _by_setting(
        lambda rng, count, prior: rng.multinomial(50, rng.dirichlet(prior, count)),
        ([4, 4, 4, 4, 4, 4], [4, 8, 3, 4, 6, 2]),
        lambda y, prior: stats.dirichlet_multinomial.logpmf(y, prior, 50),
        inputs="raw",
    )


def linear_trend():
    time, null = np.linspace(-1, 1, 200), np.eye(200) + 1
    return replace(gaussian([null, null + 0.1 * np.outer(time, time)]), inputs="raw")


def change_point():
    time, null = np.arange(200), np.eye(200) + 1
    steps = [null + 0.25 * np.outer(time >= at, time >= at) for at in range(20, 181, 10)]
    return _normal_mixtures([null], steps, inputs="raw")


def arch():
    def sd(previous, weight):
        return np.sqrt(1 - weight + weight * previous**2)

    def simulate(rng, count, weight):
        y = rng.normal(size=(count, 100))
        for time in range(1, 100):
            y[:, time] *= sd(y[:, time - 1], weight)
        return y

    return _by_setting(
        simulate,
        (0, 0.3),
        lambda y, weight: stats.norm.logpdf(y[:, 1:], scale=sd(y[:, :-1], weight)).sum(1),
        inputs="raw",
    )


def one_series_leads():
    lead = np.kron(np.eye(40, k=-1), [[0, 0], [0.3, 0]])
    return replace(in_columns(gaussian([np.eye(80), np.eye(80) + lead + lead.T]), 2), inputs="raw")
