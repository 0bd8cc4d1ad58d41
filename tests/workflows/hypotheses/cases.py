"""Programs with hypotheses, each with its log Bayes factor over the program by another route."""

import json
import math
from typing import NamedTuple

import numpy as np
from scipy import integrate, stats
from scipy.special import betaln, logsumexp

GROUP = np.repeat([1, 2, 3], 12)
Y = (np.array([0.0, 0.35, 0.9])[GROUP - 1] + np.random.default_rng(4).normal(size=36)).round(2)
FAR = (Y + np.array([2.6, 0, 0])[GROUP - 1]).round(2)
GROUPS = "data { int N; vector[N] y; array[N] int<lower=1, upper=3> g; }"
ONE_SAMPLE = "data { int N; vector[N] y; }"
SAMPLE = Y[12:]


class Case(NamedTuple):
    program: str
    data: dict
    right: dict
    """For each hypothesis, a function that gives its log Bayes factor."""

    def write(self, project):
        project.write("model.stan", self.program)
        project.write(
            "d.json", json.dumps({x: np.asarray(y).tolist() for x, y in self.data.items()})
        )
        return "model.stan", "--data", "d.json"


def normal_means(y, scales=(1, 1, 1)):
    """The prior and the posterior of three independent means, for observations of SD 1."""
    variances = 1 / (12 + 1 / np.square(scales))
    sums = np.array([y[each == GROUP].sum() for each in (1, 2, 3)])
    return (np.zeros(3), np.diag(np.square(scales))), (variances * sums, np.diag(variances))


def ratio(measure, y=Y, scales=(1, 1, 1)):
    prior, posterior = normal_means(y, scales)
    return lambda: measure(*posterior) - measure(*prior)


def density(rows, at=0):
    rows = np.atleast_2d(rows)
    return lambda mean, cov: stats.multivariate_normal(rows @ mean, rows @ cov @ rows.T).logpdf(
        np.broadcast_to(at, len(rows))
    )


def chance(rows, low=0, high=np.inf):
    rows = np.atleast_2d(rows)

    def measure(mean, cov):
        if len(rows) == 1:
            normal = stats.norm(rows[0] @ mean, math.sqrt(rows[0] @ cov @ rows[0]))
            return math.log(normal.sf(low) - normal.sf(high))
        normal = stats.multivariate_normal(rows @ mean, rows @ cov @ rows.T, seed=1, abseps=1e-12)
        limits = (np.broadcast_to(np.clip(x, -50, 50), len(rows)) for x in (low, high))
        return math.log(normal.cdf(lower_limit=next(limits), x=next(limits)))

    return measure


def outside(row, low, high):
    sides = chance(row, high), chance(-np.array(row), -low)
    return lambda *normal: logsumexp([each(*normal) for each in sides])


def tied_then_ordered(mean, cov):
    """Of `m[1] = m[2] < m[3]`."""
    tie, step = np.array([1, -1, 0]), np.array([0, -1, 1])
    gain = cov @ tie / (tie @ cov @ tie)
    given = mean - gain * (tie @ mean), cov - np.outer(gain, tie @ cov)
    return density(tie)(mean, cov) + chance(step)(*given)


def means(prior, y=Y, declaration="vector[3] m;", **right):
    program = f"{GROUPS} parameters {{ {declaration} }} model {{ {prior} y ~ normal(m[g], 1); }}"
    return Case(program, {"N": 36, "y": y, "g": GROUP}, right)


ORDER = [[-1, 1, 0], [0, -1, 1]]
MU, SIGMA = np.linspace(-4, 4, 3201)[:, None], np.linspace(0.3, 3.5, 641)


def log_mean(log_prior, is_inside=lambda mu: np.ones_like(mu, bool), mu=MU):
    """The log evidence of `SAMPLE` on a grid, without the grid's steps."""
    values = stats.norm.logpdf(SAMPLE[:, None, None], mu, SIGMA).sum(0) + log_prior(mu)
    return logsumexp(np.where(is_inside(mu + 0 * SIGMA), values, -np.inf))


def scaled(prior_of_sigma, family, **conditions):
    """Of a mean whose prior scales with sigma. Each condition has its prior probability."""
    centres, step = MU + 0.00125, math.log(0.0025)

    def log_prior(mu):
        return family.logpdf(mu, 0, 0.7 * SIGMA) + prior_of_sigma(SIGMA)

    def right(is_inside, share):
        whole = log_mean(log_prior, mu=centres)
        if not is_inside:
            return log_mean(lambda _: prior_of_sigma(SIGMA), mu=np.zeros((1, 1))) - step - whole
        return log_mean(log_prior, is_inside, centres) - math.log(share) - whole

    return {text: lambda x=each: right(*x) for text, each in conditions.items()}


NEAR_ZERO = integrate.quad(lambda s: (2 * stats.norm.cdf(0.2 / (0.7 * s)) - 1) * np.exp(-s), 0, 50)[
    0
]
SUCCESSES, TRIALS = np.array([7, 13]), 20
RATES = [stats.beta(2 + each, 2 + TRIALS - each) for each in SUCCESSES]


def rates_apart(rates, gap):
    def side(one, other):
        return integrate.quad(lambda p: one.pdf(p) * other.sf(p + gap), 0, 1)[0]

    return side(*rates), side(*rates[::-1])


def equal_rates():
    whole = sum(betaln(*each.args) - betaln(2, 2) for each in RATES)
    return betaln(3 + SUCCESSES.sum(), 3 + 2 * TRIALS - SUCCESSES.sum()) - betaln(3, 3) - whole


def given_tau(tau):
    return stats.multivariate_normal.pdf(Y, cov=np.eye(36) + 1 + tau**2 * (GROUP[:, None] == GROUP))


def tau_within(low, high):
    def mean(low, high):
        mass = integrate.quad(lambda x: given_tau(x) * stats.halfnorm.pdf(x), low, high, epsabs=0)[
            0
        ]
        return mass / np.ptp(stats.halfnorm.cdf([low, high]))

    return lambda: math.log((mean(low, high) if high else given_tau(0)) / mean(0, 9))


def hierarchical(effects, means, **right):
    program = f"""{GROUPS}
    parameters {{ real mu; real<lower=0> tau; vector[3] z; }}
    model {{
      target += normal_lpdf(mu | 0, 1);
      target += normal_lpdf(tau | 0, 1) + log(2);
      {effects}
      y ~ normal({means}, 1);
    }}"""
    return Case(program, {"N": 36, "y": Y, "g": GROUP}, right)


CASES = {
    "points": means(
        "m ~ normal(0, 1);",
        **{
            "m[2] = 0": ratio(density([0, 1, 0])),
            "m[3] = 0.5": ratio(density([0, 0, 1], 0.5)),
            "m[1] = 0 & m[2] = 0": ratio(density([[1, 0, 0], [0, 1, 0]])),
        },
    ),
    "directions": means(
        "for (k in 1:3) target += normal_lpdf(m[k] | 0, k / 2.0);",
        **{
            "m[2] > 0": ratio(chance([0, 1, 0]), scales=(0.5, 1, 1.5)),
            "m[3] < 0.4": ratio(chance([0, 0, -1], -0.4), scales=(0.5, 1, 1.5)),
            "m[1] = m[3]": ratio(density([1, 0, -1]), scales=(0.5, 1, 1.5)),
        },
    ),
    "intervals": means(
        "m ~ std_normal();",
        **{
            "-0.1 < m[1] < 0.1": ratio(chance([1, 0, 0], -0.1, 0.1)),
            "abs(m[1]) > 0.5": ratio(outside([1, 0, 0], -0.5, 0.5)),
            "m[2] - m[1] < -0.2 | m[2] - m[1] > 1": ratio(outside([-1, 1, 0], -0.2, 1)),
        },
    ),
    "orders": means(
        "m ~ normal(0, 1);",
        declaration="array[3] real m;",
        **{
            "m[1] < m[2] < m[3]": ratio(chance(ORDER)),
            "m[1] > m[2] > m[3]": ratio(chance(-np.array(ORDER))),
            "m[3] > (m[1] + m[2]) / 2 + 0.5 & m[1] > 0": ratio(
                chance([[-0.5, -0.5, 1], [1, 0, 0]], [0.5, 0])
            ),
        },
    ),
    "equalities": means(
        "m ~ normal(0, 1);",
        **{
            "m[1] = m[2] = m[3]": ratio(density(ORDER)),
            "2 * m[2] = m[1] + m[3]": ratio(density([1, -2, 1])),
            "m[1] = m[2] < m[3]": ratio(tied_then_ordered),
        },
    ),
    "improbable": means(
        "m ~ normal(0, 1);",
        FAR,
        **{
            "m[1] < 0": ratio(chance([-1, 0, 0]), FAR),
            "abs(m[1] - 2.5) > 2": ratio(outside([1, 0, 0], 0.5, 4.5), FAR),
        },
    ),
    "wide": means(
        "m ~ normal(0, 20);",
        Y * 9,
        **{"abs(m[2]) > 5": ratio(outside([0, 1, 0], -5, 5), Y * 9, (20, 20, 20))},
    ),
    "joint": means(
        "m ~ multi_normal(rep_vector(0, 3), diag_matrix(rep_vector(1, 3)));",
        **{"m[1] < m[2] < m[3]": ratio(chance(ORDER)), "m[1] = m[2]": ratio(density([1, -1, 0]))},
    ),
    "scaled": Case(
        f"""{ONE_SAMPLE} parameters {{ real mu; real<lower=0> sigma; }}
        model {{ sigma ~ exponential(1); mu ~ normal(0, 0.7 * sigma); y ~ normal(mu, sigma); }}""",
        {"N": 24, "y": SAMPLE},
        scaled(
            stats.expon.logpdf,
            stats.norm,
            **{
                "mu = 0": (None, 1),
                "mu < 0": (lambda mu: mu < 0, 0.5),
                "abs(mu) < 0.2": (lambda mu: abs(mu) < 0.2, NEAR_ZERO),
            },
        ),
    ),
    "improper": Case(
        f"""{ONE_SAMPLE} parameters {{ real<lower=0> sigma; real mu; }}
        model {{ target += -log(sigma); mu ~ cauchy(0, 0.7 * sigma); y ~ normal(mu, sigma); }}""",
        {"N": 24, "y": SAMPLE},
        scaled(
            lambda sigma: -np.log(sigma),
            stats.cauchy,
            **{"mu = 0": (None, 1), "mu > 0": (lambda mu: mu > 0, 0.5)},
        ),
    ),
    "rates": Case(
        """data { int n; array[2] int<lower=0, upper=n> k; }
        parameters { real<lower=0, upper=1> p, q; }
        model { p ~ beta(2, 2); q ~ beta(2, 2); k ~ binomial(n, {p, q}); }""",
        {"n": TRIALS, "k": SUCCESSES},
        {
            "p < q": lambda: math.log(2 * rates_apart(RATES, 0)[0]),
            "p = q": equal_rates,
            "abs(p - 0.5) > 0.3": lambda: math.log(
                (RATES[0].cdf(0.2) + RATES[0].sf(0.8)) / (2 * stats.beta(2, 2).cdf(0.2))
            ),
            "abs(p - q) > 0.2": lambda: math.log(
                sum(rates_apart(RATES, 0.2)) / sum(rates_apart([stats.beta(2, 2)] * 2, 0.2))
            ),
        },
    ),
    "variance": hierarchical(
        "z ~ std_normal();",
        "mu + tau * z[g]",
        **{"tau = 0": tau_within(0, 0), "tau > 0.5": tau_within(0.5, 9)},
    ),
    "centred": hierarchical("z ~ normal(mu, tau);", "z[g]", **{"tau = 0": tau_within(0, 0)}),
}
