"""Densities written by hand: user functions, mixtures, inflation, hurdles, ordinal models."""

import numpy as np
from scipy.special import expit

from tests.simulate.derived.cases.case import (
    Case,
    X,
    categorical,
    negative_binomial,
    ordinal,
    program,
)

CASES = {}

COUNTS = [0, 3, 0, 2, 6, 1]
RATINGS = [1, 2, 1, 4, 3, 4]

CASES["shifted_wald"] = Case(
    stan=program(
        functions="""
            real shifted_wald_lpdf(real y, real drift, real boundary, real ndt) {
              real t = y - ndt;
              if (t <= 0) {
                return negative_infinity();
              }
              return log(boundary) - 0.5 * log(2 * pi() * t^3)
                - square(boundary - drift * t) / (2 * t);
            }
        """,
        data="int N; vector<lower=0>[N] rt;",
        parameters="real<lower=0> drift; real<lower=0> boundary; real<lower=0, upper=0.4> ndt;",
        priors="drift ~ gamma(3, 1); boundary ~ gamma(2, 2); ndt ~ uniform(0, 0.4);",
        likelihood="""
            for (n in 1:N) {
              rt[n] ~ shifted_wald(drift, boundary, ndt);
            }
        """,
    ),
    data={"N": 5, "rt": [0.52, 0.81, 0.64, 1.15, 0.47]},
    parameters={"drift": 2.5, "boundary": 1.1, "ndt": 0.25},
    shifted={"boundary": 1.45},
    simulate=lambda d, p, rng: {"rt": p.ndt + rng.wald(p.boundary / p.drift, p.boundary**2, d.N)},
)

CASES["kumaraswamy"] = Case(
    stan=program(
        functions="""
            real kumaraswamy_lpdf(vector y, real a, real b) {
              return rows(y) * log(a * b) + (a - 1) * sum(log(y)) + (b - 1) * sum(log1m(y .^ a));
            }
        """,
        data="int N; vector<lower=0, upper=1>[N] y;",
        parameters="real<lower=0> a; real<lower=0> b;",
        priors="a ~ gamma(2, 1); b ~ gamma(2, 1);",
        likelihood="target += kumaraswamy_lpdf(y | a, b);",
    ),
    data={"N": 5, "y": [0.21, 0.55, 0.38, 0.72, 0.44]},
    parameters={"a": 2.0, "b": 3.0},
    shifted={"a": 3.0},
    simulate=lambda d, p, rng: {"y": rng.beta(1, p.b, d.N) ** (1 / p.a)},
)

CASES["discrete_weibull"] = Case(
    stan=program(
        functions="""
            real discrete_weibull_lpmf(int y, real s, real shape) {
              return log_diff_exp(-pow(y / s, shape), -pow((y + 1) / s, shape));
            }
        """,
        data="int N; array[N] int<lower=0> y;",
        parameters="real<lower=0> s;",
        priors="s ~ gamma(3, 1);",
        likelihood="""
            for (n in 1:N) {
              y[n] ~ discrete_weibull(s, 1.5);
            }
        """,
    ),
    data={"N": 6, "y": COUNTS},
    parameters={"s": 3.0},
    shifted={"s": 4.5},
    simulate=lambda d, p, rng: {"y": np.floor(p.s * rng.weibull(1.5, d.N)).astype(int)},
)

# Mixtures


def two_normals(d, p, rng):
    component = (rng.random(d.N) >= p.w).astype(int)
    return {"y": rng.normal(p.mu[component], p.sigma[component])}


TWO_NORMALS = program(
    data="int N; vector[N] y;",
    parameters="real<lower=0, upper=1> w; ordered[2] mu; vector<lower=0>[2] sigma;",
    priors="w ~ beta(2, 2); mu ~ normal(0, 50); sigma ~ exponential(1);",
    likelihood="""
        for (n in 1:N) {
          target += log_mix(w, normal_lpdf(y[n] | mu[1], sigma[1]),
                            normal_lpdf(y[n] | mu[2], sigma[2]));
        }
    """,
)

CASES["log_mix"] = Case(
    stan=TWO_NORMALS,
    data={"N": 5, "y": [-1.3, 1.8, 0.4, 2.5, -0.7]},
    parameters={"w": 0.35, "mu": [-1.0, 1.5], "sigma": [0.5, 1.0]},
    shifted={"w": 0.55},
    simulate=two_normals,
)

# No observed value lies near the first component.
CASES["log_mix_narrow_far_apart"] = Case(
    stan=TWO_NORMALS,
    data={"N": 4, "y": [54.98, 55.07, 55.01, 54.93]},
    parameters={"w": 0.3, "mu": [-40.0, 55.0], "sigma": [0.02, 0.05]},
    shifted={"w": 0.5},
    simulate=two_normals,
)

CASES["log_sum_exp_poissons"] = Case(
    stan=program(
        data="int N; int K; array[N] int<lower=0> y;",
        parameters="simplex[K] w; positive_ordered[K] rate;",
        priors="w ~ dirichlet(rep_vector(2, K)); rate ~ exponential(0.05);",
        likelihood="""
            for (n in 1:N) {
              vector[K] terms = log(w);
              for (k in 1:K) {
                terms[k] += poisson_lpmf(y[n] | rate[k]);
              }
              target += log_sum_exp(terms);
            }
        """,
    ),
    data={"N": 5, "K": 3, "y": [0, 9, 2, 57, 7]},
    parameters={"w": [0.5, 0.3, 0.2], "rate": [1.0, 8.0, 60.0]},
    shifted={"w": [0.3, 0.3, 0.4]},
    simulate=lambda d, p, rng: {"y": rng.poisson(rng.choice(p.rate, d.N, p=p.w))},
)


def contaminant_rt(d, p, rng):
    lapse = rng.random(d.N) < p.lapse
    return {"rt": np.where(lapse, rng.uniform(0, d.longest, d.N), rng.lognormal(p.mu, p.s, d.N))}


CASES["contaminant_rt"] = Case(
    stan=program(
        data="int N; real longest; vector<lower=0>[N] rt;",
        parameters="real<lower=0, upper=1> lapse; real mu; real<lower=0> s;",
        priors="lapse ~ beta(1, 5); mu ~ normal(-0.5, 1); s ~ exponential(2);",
        likelihood="""
            for (n in 1:N) {
              target += log_mix(lapse, uniform_lpdf(rt[n] | 0, longest),
                                lognormal_lpdf(rt[n] | mu, s));
            }
        """,
    ),
    data={"N": 5, "longest": 3.0, "rt": [0.52, 0.81, 0.64, 2.6, 0.47]},
    parameters={"lapse": 0.15, "mu": -0.5, "s": 0.3},
    shifted={"lapse": 0.35, "mu": -0.35},
    simulate=contaminant_rt,
)


def multi_normal_mixture(d, p, rng):
    component = categorical(np.tile([p.w, 1 - p.w], (d.N, 1)), rng) - 1
    return {"y": p.mu[component] + rng.multivariate_normal(np.zeros(2), d.Sigma, d.N)}


CASES["multi_normal_mixture"] = Case(
    stan=program(
        data="int N; matrix[2, 2] Sigma; array[N] vector[2] y;",
        parameters="real<lower=0, upper=1> w; array[2] vector[2] mu;",
        priors="w ~ beta(2, 2); mu[1] ~ normal(0, 3); mu[2] ~ normal(0, 3);",
        likelihood="""
            for (n in 1:N) {
              target += log_sum_exp(log(w) + multi_normal_lpdf(y[n] | mu[1], Sigma),
                                    log1m(w) + multi_normal_lpdf(y[n] | mu[2], Sigma));
            }
        """,
    ),
    data={
        "N": 4,
        "Sigma": [[0.5, 0.25], [0.25, 0.6]],
        "y": [[-1.2, 1.4], [2.3, -0.6], [1.6, -1.5], [-2.0, 0.3]],
    },
    parameters={"w": 0.4, "mu": [[-1.5, 1.0], [2.0, -1.0]]},
    shifted={"w": 0.62},
    simulate=multi_normal_mixture,
)

# Inflation and hurdles

CASES["zero_inflated_poisson"] = Case(
    stan=program(
        data="int N; array[N] int<lower=0> y;",
        parameters="real<lower=0, upper=1> zi; real<lower=0> rate;",
        priors="zi ~ beta(2, 2); rate ~ gamma(2, 0.5);",
        likelihood="""
            for (n in 1:N) {
              if (y[n] == 0) {
                target += log_sum_exp(log(zi), log1m(zi) + poisson_lpmf(0 | rate));
              } else {
                target += log1m(zi) + poisson_lpmf(y[n] | rate);
              }
            }
        """,
    ),
    data={"N": 6, "y": COUNTS},
    parameters={"zi": 0.3, "rate": 2.8},
    shifted={"zi": 0.5},
    simulate=lambda d, p, rng: {"y": (rng.random(d.N) >= p.zi) * rng.poisson(p.rate, d.N)},
)

CASES["zero_inflated_negative_binomial"] = Case(
    stan=program(
        functions="""
            real inflated_lpmf(int y, real eta, real phi, real zi) {
              real count = bernoulli_lpmf(0 | zi) + neg_binomial_2_log_lpmf(y | eta, phi);
              return y == 0 ? log_sum_exp(bernoulli_lpmf(1 | zi), count) : count;
            }
        """,
        data="int N; vector[N] x; array[N] int<lower=0> y;",
        parameters="real a; real b; real<lower=0> phi; real<lower=0, upper=1> zi;",
        priors="a ~ normal(0, 2); b ~ normal(0, 1); phi ~ gamma(2, 1); zi ~ beta(2, 2);",
        likelihood="""
            for (n in 1:N) {
              target += inflated_lpmf(y[n] | a + b * x[n], phi, zi);
            }
        """,
    ),
    data={"N": 6, "x": X, "y": COUNTS},
    parameters={"a": 1.4, "b": 0.5, "phi": 2.0, "zi": 0.25},
    shifted={"zi": 0.45},
    simulate=lambda d, p, rng: {
        "y": (rng.random(d.N) >= p.zi) * negative_binomial(np.exp(p.a + p.b * d.x), p.phi, rng)
    },
)


def hurdle_poisson(d, p, rng):
    y = np.zeros(d.N, dtype=int)
    for n in np.flatnonzero(rng.random(d.N) >= p.hu):
        while y[n] == 0:
            y[n] = rng.poisson(p.rate)
    return {"y": y}


CASES["hurdle_poisson"] = Case(
    stan=program(
        data="int N; array[N] int<lower=0> y;",
        parameters="real<lower=0, upper=1> hu; real<lower=0> rate;",
        priors="hu ~ beta(2, 2); rate ~ gamma(2, 0.5);",
        likelihood="""
            for (n in 1:N) {
              if (y[n] == 0) {
                target += log(hu);
              } else {
                target += log1m(hu) + poisson_lpmf(y[n] | rate) - log1m_exp(-rate);
              }
            }
        """,
    ),
    data={"N": 6, "y": COUNTS},
    parameters={"hu": 0.35, "rate": 1.7},
    shifted={"hu": 0.55},
    simulate=hurdle_poisson,
)

CASES["hurdle_lognormal"] = Case(
    stan=program(
        data="int N; vector<lower=0>[N] y;",
        parameters="real<lower=0, upper=1> hu; real mu; real<lower=0> sigma;",
        priors="hu ~ beta(2, 2); mu ~ normal(0, 2); sigma ~ exponential(1);",
        likelihood="""
            for (n in 1:N) {
              if (y[n] == 0) {
                1 ~ bernoulli(hu);
              } else {
                0 ~ bernoulli(hu);
                y[n] ~ lognormal(mu, sigma);
              }
            }
        """,
    ),
    data={"N": 6, "y": [0.0, 1.4, 2.2, 0.0, 0.7, 3.1]},
    parameters={"hu": 0.3, "mu": 0.4, "sigma": 0.6},
    shifted={"hu": 0.5},
    simulate=lambda d, p, rng: {"y": (rng.random(d.N) >= p.hu) * rng.lognormal(p.mu, p.sigma, d.N)},
)


def zero_one_inflated_beta(d, p, rng):
    inside = rng.beta(p.mu * p.phi, (1 - p.mu) * p.phi, d.N)
    return {"y": np.where(rng.random(d.N) < p.zoi, rng.binomial(1, p.coi, d.N), inside)}


CASES["zero_one_inflated_beta"] = Case(
    stan=program(
        functions="""
            real inflated_beta_lpdf(real y, real mu, real phi, real zoi, real coi) {
              if (y == 0) {
                return log(zoi) + log1m(coi);
              }
              if (y == 1) {
                return log(zoi) + log(coi);
              }
              return log1m(zoi) + beta_lpdf(y | mu * phi, (1 - mu) * phi);
            }
        """,
        data="int N; vector<lower=0, upper=1>[N] y;",
        parameters="""
            real<lower=0, upper=1> mu; real<lower=0> phi;
            real<lower=0, upper=1> zoi; real<lower=0, upper=1> coi;
        """,
        priors="mu ~ beta(2, 2); phi ~ gamma(2, 0.3); zoi ~ beta(2, 2); coi ~ beta(2, 2);",
        likelihood="""
            for (n in 1:N) {
              y[n] ~ inflated_beta(mu, phi, zoi, coi);
            }
        """,
    ),
    data={"N": 6, "y": [0.0, 0.35, 1.0, 0.62, 0.18, 0.47]},
    parameters={"mu": 0.4, "phi": 6.0, "zoi": 0.3, "coi": 0.65},
    shifted={"zoi": 0.5, "mu": 0.55},
    simulate=zero_one_inflated_beta,
)

# Ordinal models

CASES["cumulative_probit_by_hand"] = Case(
    stan=program(
        data="int N; int K; vector[N] x; array[N] int<lower=1, upper=K> y;",
        parameters="real b; ordered[K - 1] c;",
        priors="b ~ normal(0, 1); c ~ normal(0, 2);",
        likelihood="""
            for (n in 1:N) {
              vector[K + 1] below;
              below[1] = 0;
              below[2:K] = Phi(c - b * x[n]);
              below[K + 1] = 1;
              target += log(below[y[n] + 1] - below[y[n]]);
            }
        """,
    ),
    data={"N": 6, "K": 4, "x": X, "y": RATINGS},
    parameters={"b": 0.8, "c": [-0.7, 0.1, 0.9]},
    shifted={"c": [-0.2, 0.6, 1.4]},
    simulate=lambda d, p, rng: {"y": ordinal(rng.normal(p.b * d.x), p.c)},
)


def cumulative_logit(d, p, rng):
    below = expit(d.disc * (p.Intercept - p.b * d.x[:, None]))
    return {"Y": categorical(np.diff(below, prepend=0, append=1), rng)}


# Y has no declared bounds: the number of thresholds limits it.
CASES["cumulative_logit_brms"] = Case(
    stan=program(
        functions="""
            real cumulative_logit_lpmf(int y, real mu, real disc, vector thres) {
              int last = num_elements(thres);
              if (y == 1) {
                return log_inv_logit(disc * (thres[1] - mu));
              } else if (y == last + 1) {
                return log1m_inv_logit(disc * (thres[last] - mu));
              } else {
                return log_diff_exp(log_inv_logit(disc * (thres[y] - mu)),
                                    log_inv_logit(disc * (thres[y - 1] - mu)));
              }
            }
        """,
        data="int N; array[N] int Y; int<lower=2> nthres; vector[N] x; real<lower=0> disc;",
        parameters="real b; ordered[nthres] Intercept;",
        priors="target += normal_lpdf(b | 0, 1); target += student_t_lpdf(Intercept | 3, 0, 2.5);",
        likelihood="""
            vector[N] mu = rep_vector(0.0, N);
            mu += b * x;
            for (n in 1:N) {
              target += cumulative_logit_lpmf(Y[n] | mu[n], disc, Intercept);
            }
        """,
    ),
    data={"N": 6, "Y": RATINGS, "nthres": 3, "x": X, "disc": 1.0},
    parameters={"b": 0.9, "Intercept": [-1.0, 0.2, 1.3]},
    shifted={"Intercept": [-0.1, 1.1, 2.2]},
    simulate=cumulative_logit,
)
