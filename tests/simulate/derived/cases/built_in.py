"""Stan's built-in distributions: scalar, vectorised, multivariate, GLM, truncated, Wiener."""

from functools import cache

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import expit, ndtr, ndtri, softmax

from tests.simulate.derived.cases.case import (
    DESIGN,
    Case,
    X,
    categorical,
    negative_binomial,
    ordinal,
    program,
)

CASES = {}

REALS = [0.3, -0.8, 1.1, 0.5, 1.9, 0.7]
POSITIVES = [0.6, 1.4, 2.2, 0.9, 3.1, 1.7]
PROPORTIONS = [0.21, 0.55, 0.38, 0.72, 0.44, 0.63]
COUNTS = [1, 0, 3, 2, 6, 4]
BITS = [0, 0, 1, 0, 1, 1]
CATEGORIES = [1, 2, 1, 3, 2, 3]
PAIRS = [[0.2, -0.9], [1.3, 0.4], [-0.6, -1.8], [0.9, 0.1]]

# Continuous

CASES["normal_scalar"] = Case(
    stan=program(
        data="real y1; real y2; real y3;",
        parameters="real mu; real<lower=0> sigma;",
        priors="mu ~ normal(0, 2); sigma ~ exponential(1);",
        likelihood="""
            y1 ~ normal(mu, sigma);
            target += normal_lpdf(y2 | -mu, 2 * sigma);
            y3 ~ std_normal();
        """,
    ),
    data={"y1": 0.4, "y2": -1.5, "y3": 0.2},
    parameters={"mu": 0.7, "sigma": 1.2},
    shifted={"mu": 1.4},
    simulate=lambda d, p, rng: {
        "y1": rng.normal(p.mu, p.sigma),
        "y2": rng.normal(-p.mu, 2 * p.sigma),
        "y3": rng.normal(),
    },
)

CASES["normal_regression"] = Case(
    stan=program(
        data="int N; vector[N] x; vector[N] y;",
        parameters="real a; real b; real<lower=0> sigma;",
        priors="a ~ normal(0, 2); b ~ normal(0, 1); sigma ~ exponential(1);",
        likelihood="y ~ normal(a + b * x, sigma);",
    ),
    data={"N": 6, "x": X, "y": REALS},
    parameters={"a": 0.4, "b": 0.7, "sigma": 0.8},
    shifted={"a": 0.8},
    simulate=lambda d, p, rng: {"y": rng.normal(p.a + p.b * d.x, p.sigma)},
)

CASES["student_t_and_cauchy"] = Case(
    stan=program(
        data="int N; vector[N] y; array[N] real z;",
        parameters="real<lower=0> nu; real mu; real<lower=0> sigma;",
        priors="nu ~ gamma(2, 0.1); mu ~ normal(0, 2); sigma ~ exponential(1);",
        likelihood="target += student_t_lpdf(y | nu, mu, sigma); z ~ cauchy(-mu, sigma);",
    ),
    data={"N": 6, "y": REALS, "z": [-0.2, 4.5, -1.1, -0.7, -6.0, 0.3]},
    parameters={"nu": 3.5, "mu": 0.5, "sigma": 0.8},
    shifted={"mu": 1.1},
    simulate=lambda d, p, rng: {
        "y": p.mu + p.sigma * rng.standard_t(p.nu, d.N),
        "z": -p.mu + p.sigma * rng.standard_cauchy(d.N),
    },
)

CASES["lognormal"] = Case(
    stan=program(
        data="int N; vector[N] x; vector<lower=0>[N] y;",
        parameters="real a; real b; real<lower=0> sigma;",
        priors="a ~ normal(0, 2); b ~ normal(0, 1); sigma ~ exponential(1);",
        likelihood="target += lognormal_lpdf(y | a + b * x, sigma);",
    ),
    data={"N": 6, "x": X, "y": POSITIVES},
    parameters={"a": 0.3, "b": 0.4, "sigma": 0.5},
    shifted={"a": 0.55, "sigma": 0.75},
    simulate=lambda d, p, rng: {"y": rng.lognormal(p.a + p.b * d.x, p.sigma)},
)

CASES["gamma_and_inv_gamma"] = Case(
    stan=program(
        data="int N; vector<lower=0>[N] y; vector[N] z;",
        parameters="real<lower=0> shape; real<lower=0> b;",
        priors="shape ~ gamma(3, 1); b ~ gamma(2, 1);",
        likelihood="y ~ gamma(shape, b); target += inv_gamma_lpdf(z | shape, b);",
    ),
    data={"N": 6, "y": POSITIVES, "z": [0.5, 1.2, 0.4, 0.8, 2.6, 0.7]},
    parameters={"shape": 3.0, "b": 1.8},
    shifted={"b": 2.7},
    simulate=lambda d, p, rng: {
        "y": rng.gamma(p.shape, 1 / p.b, d.N),
        "z": p.b / rng.gamma(p.shape, 1, d.N),
    },
)

CASES["weibull_and_exponential"] = Case(
    stan=program(
        data="int N; vector[N] x; array[N] real<lower=0> y; vector<lower=0>[N] z;",
        parameters="real<lower=0> shape; real<lower=0> s;",
        priors="shape ~ gamma(2, 1); s ~ lognormal(0, 1);",
        likelihood="y ~ weibull(shape, s); z ~ exponential(s * exp(x));",
    ),
    data={"N": 6, "x": X, "y": POSITIVES, "z": [1.9, 0.4, 0.7, 0.1, 0.3, 0.05]},
    parameters={"shape": 1.7, "s": 2.0},
    shifted={"s": 3.0},
    simulate=lambda d, p, rng: {
        "y": p.s * rng.weibull(p.shape, d.N),
        "z": rng.exponential(np.exp(-d.x) / p.s),
    },
)

CASES["beta_and_beta_proportion"] = Case(
    stan=program(
        data="int N; vector<lower=0, upper=1>[N] y; vector<lower=0, upper=1>[N] z;",
        parameters="real<lower=0, upper=1> mu; real<lower=0> kappa;",
        priors="mu ~ beta(2, 2); kappa ~ gamma(2, 0.3);",
        likelihood="y ~ beta(2 * mu, 1.5); target += beta_proportion_lpdf(z | mu, kappa);",
    ),
    data={"N": 6, "y": [0.04, 0.5, 0.13, 0.81, 0.3, 0.27], "z": PROPORTIONS},
    parameters={"mu": 0.4, "kappa": 7.0},
    shifted={"mu": 0.6},
    simulate=lambda d, p, rng: {
        "y": rng.beta(2 * p.mu, 1.5, d.N),
        "z": rng.beta(p.mu * p.kappa, (1 - p.mu) * p.kappa, d.N),
    },
)


def skew_normal(d, p, rng):
    u, v = rng.normal(size=(2, d.N))
    return {"y": p.xi + p.omega * (p.alpha * np.abs(u) + v) / np.hypot(1, p.alpha)}


CASES["skew_normal"] = Case(
    stan=program(
        data="int N; vector[N] y;",
        parameters="real xi; real<lower=0> omega; real alpha;",
        priors="xi ~ normal(0, 2); omega ~ exponential(1); alpha ~ normal(0, 4);",
        likelihood="y ~ skew_normal(xi, omega, alpha);",
    ),
    data={"N": 6, "y": REALS},
    parameters={"xi": -0.4, "omega": 1.3, "alpha": 3.0},
    shifted={"omega": 1.95},
    simulate=skew_normal,
)

CASES["exp_mod_normal"] = Case(
    stan=program(
        data="int N; vector[N] rt;",
        parameters="real mu; real<lower=0> sigma; real<lower=0> tau;",
        priors="mu ~ normal(0.5, 0.3); sigma ~ exponential(10); tau ~ exponential(4);",
        likelihood="target += exp_mod_normal_lpdf(rt | mu, sigma, inv(tau));",
    ),
    data={"N": 5, "rt": [0.48, 0.62, 0.41, 0.95, 0.57]},
    parameters={"mu": 0.45, "sigma": 0.06, "tau": 0.2},
    shifted={"mu": 0.55},
    simulate=lambda d, p, rng: {"rt": rng.normal(p.mu, p.sigma, d.N) + rng.exponential(p.tau, d.N)},
)

CASES["von_mises"] = Case(
    stan=program(
        data="int N; vector<lower=-pi(), upper=pi()>[N] y;",
        parameters="real<lower=-pi(), upper=pi()> mu; real<lower=0> kappa;",
        priors="mu ~ uniform(-pi(), pi()); kappa ~ gamma(2, 1);",
        likelihood="y ~ von_mises(mu, kappa);",
    ),
    data={"N": 5, "y": [2.1, 1.4, -2.9, 2.8, 0.9]},
    parameters={"mu": 2.2, "kappa": 2.0},
    shifted={"mu": 1.7},
    simulate=lambda d, p, rng: {"y": rng.vonmises(p.mu, p.kappa, d.N)},
)

CASES["gumbel_logistic_double_exponential"] = Case(
    stan=program(
        data="int N; vector[N] u; vector[N] v; vector[N] w;",
        parameters="real mu; real<lower=0> s;",
        priors="mu ~ normal(0, 2); s ~ exponential(1);",
        likelihood="""
            u ~ gumbel(mu, s);
            target += logistic_lpdf(v | mu, s);
            w ~ double_exponential(mu, s);
        """,
    ),
    data={"N": 3, "u": [0.4, 1.9, 0.1], "v": [-1.2, 0.6, 2.0], "w": [0.5, 0.2, -0.9]},
    parameters={"mu": 0.3, "s": 0.8},
    shifted={"mu": 0.9},
    simulate=lambda d, p, rng: {
        "u": rng.gumbel(p.mu, p.s, d.N),
        "v": rng.logistic(p.mu, p.s, d.N),
        "w": rng.laplace(p.mu, p.s, d.N),
    },
)

CASES["pareto"] = Case(
    stan=program(
        data="int N; real<lower=0> y_min; vector<lower=y_min>[N] y;",
        parameters="real<lower=0> alpha;",
        priors="alpha ~ gamma(3, 1);",
        likelihood="y ~ pareto(y_min, alpha);",
    ),
    data={"N": 5, "y_min": 1.5, "y": [1.7, 2.4, 1.6, 5.2, 1.9]},
    parameters={"alpha": 2.5},
    shifted={"alpha": 3.75},
    simulate=lambda d, p, rng: {"y": d.y_min * (1 + rng.pareto(p.alpha, d.N))},
)

# Discrete

CASES["bernoulli_and_logit"] = Case(
    stan=program(
        data="""
            int N; vector[N] x;
            array[N] int<lower=0, upper=1> y; array[N] int<lower=0, upper=1> z;
        """,
        parameters="real<lower=0, upper=1> theta; real a; real b;",
        priors="theta ~ beta(2, 2); a ~ normal(0, 2); b ~ normal(0, 1);",
        likelihood="y ~ bernoulli(theta); target += bernoulli_logit_lpmf(z | a + b * x);",
    ),
    data={"N": 6, "x": X, "y": [1, 0, 0, 0, 1, 0], "z": BITS},
    parameters={"theta": 0.3, "a": -0.2, "b": 1.1},
    shifted={"theta": 0.5, "a": 0.6},
    simulate=lambda d, p, rng: {
        "y": rng.binomial(1, p.theta, d.N),
        "z": rng.binomial(1, expit(p.a + p.b * d.x)),
    },
)

CASES["binomial_and_logit"] = Case(
    stan=program(
        data="int N; vector[N] x; array[N] int n; int<lower=0> k; array[N] int<lower=0> y;",
        parameters="real<lower=0, upper=1> theta; real b;",
        priors="theta ~ beta(2, 2); b ~ normal(0, 1);",
        likelihood="""
            target += binomial_lpmf(k | 400, theta);
            y ~ binomial_logit(n, logit(theta) + b * x);
        """,
    ),
    data={"N": 6, "x": X, "n": [5, 1, 12, 8, 20, 6], "k": 131, "y": COUNTS},
    parameters={"theta": 0.35, "b": 0.6},
    shifted={"theta": 0.45},
    simulate=lambda d, p, rng: {
        "k": rng.binomial(400, p.theta),
        "y": rng.binomial(d.n, expit(np.log(p.theta / (1 - p.theta)) + p.b * d.x)),
    },
)

CASES["beta_binomial"] = Case(
    stan=program(
        data="int N; array[N] int n; array[N] int<lower=0> y;",
        parameters="real<lower=0> a; real<lower=0> b;",
        priors="a ~ gamma(2, 1); b ~ gamma(2, 1);",
        likelihood="y ~ beta_binomial(n, a, b);",
    ),
    data={"N": 6, "n": [5, 3, 12, 8, 20, 6], "y": COUNTS},
    parameters={"a": 1.5, "b": 2.5},
    shifted={"a": 2.6},
    simulate=lambda d, p, rng: {"y": rng.binomial(d.n, rng.beta(p.a, p.b, d.N))},
)

CASES["poisson_and_log"] = Case(
    stan=program(
        data="int N; vector[N] exposure; array[N] int<lower=0> y; array[N] int<lower=0> z;",
        parameters="real<lower=0> rate;",
        priors="rate ~ gamma(2, 1);",
        likelihood="y ~ poisson(rate); target += poisson_log_lpmf(z | log(rate * exposure));",
    ),
    data={"N": 4, "exposure": [0.2, 1.0, 15.0, 800.0], "y": [2, 1, 4, 3], "z": [0, 3, 41, 1987]},
    parameters={"rate": 2.5},
    shifted={"rate": 3.2},
    simulate=lambda d, p, rng: {
        "y": rng.poisson(p.rate, d.N),
        "z": rng.poisson(p.rate * d.exposure),
    },
)

CASES["negative_binomials"] = Case(
    stan=program(
        data="""
            int N; vector[N] x;
            array[N] int<lower=0> u; array[N] int<lower=0> v; array[N] int<lower=0> w;
        """,
        parameters="real<lower=0> mu; real<lower=0> phi;",
        priors="mu ~ gamma(2, 0.5); phi ~ gamma(2, 1);",
        likelihood="""
            u ~ neg_binomial(mu, phi);
            target += neg_binomial_2_lpmf(v | mu, phi);
            w ~ neg_binomial_2_log(log(mu) + x, phi);
        """,
    ),
    data={"N": 3, "x": [-1.0, 0.2, 1.5], "u": [1, 4, 2], "v": [0, 7, 3], "w": [1, 5, 22]},
    parameters={"mu": 4.0, "phi": 1.8},
    shifted={"mu": 6.0},
    simulate=lambda d, p, rng: {
        "u": rng.poisson(rng.gamma(p.mu, 1 / p.phi, d.N)),
        "v": negative_binomial(np.full(d.N, p.mu), p.phi, rng),
        "w": negative_binomial(p.mu * np.exp(d.x), p.phi, rng),
    },
)

CASES["hypergeometric_and_poisson"] = Case(
    stan=program(
        data="""
            int N; int drawn; int white; int black;
            array[N] int<lower=0> k; array[N] int<lower=0> y;
        """,
        parameters="real<lower=0> rate;",
        priors="rate ~ gamma(2, 1);",
        likelihood="""
            for (n in 1:N) {
              target += hypergeometric_lpmf(k[n] | drawn, white, black);
            }
            y ~ poisson(rate);
        """,
    ),
    data={"N": 4, "drawn": 8, "white": 9, "black": 6, "k": [5, 4, 6, 5], "y": [2, 1, 4, 3]},
    parameters={"rate": 2.5},
    shifted={"rate": 3.4},
    simulate=lambda d, p, rng: {
        "k": rng.hypergeometric(d.white, d.black, d.drawn, d.N),
        "y": rng.poisson(p.rate, d.N),
    },
)

CASES["categorical_and_logit"] = Case(
    stan=program(
        data="""
            int N; int K; vector[N] x;
            array[N] int<lower=1, upper=K> y; array[N] int<lower=1, upper=K> z;
        """,
        parameters="simplex[K] theta; vector[K] b;",
        priors="theta ~ dirichlet(rep_vector(2, K)); b ~ normal(0, 1);",
        likelihood="""
            y ~ categorical(theta);
            for (n in 1:N) {
              target += categorical_logit_lpmf(z[n] | log(theta) + b * x[n]);
            }
        """,
    ),
    data={"N": 6, "K": 3, "x": X, "y": [1, 1, 3, 2, 1, 2], "z": CATEGORIES},
    parameters={"theta": [0.5, 0.3, 0.2], "b": [-0.7, 0.1, 0.9]},
    shifted={"theta": [0.3, 0.3, 0.4]},
    simulate=lambda d, p, rng: {
        "y": categorical(np.tile(p.theta, (d.N, 1)), rng),
        "z": categorical(softmax(np.log(p.theta) + np.outer(d.x, p.b), axis=1), rng),
    },
)

CASES["ordered_logistic_and_probit"] = Case(
    stan=program(
        data="""
            int N; int K; vector[N] x;
            array[N] int<lower=1, upper=K> y; array[N] int<lower=1, upper=K> z;
        """,
        parameters="real b; ordered[K - 1] c;",
        priors="b ~ normal(0, 1); c ~ normal(0, 2);",
        likelihood="""
            y ~ ordered_logistic(b * x, c);
            for (n in 1:N) {
              target += ordered_probit_lpmf(z[n] | b * x[n], c);
            }
        """,
    ),
    data={"N": 6, "K": 4, "x": X, "y": [1, 2, 1, 4, 3, 4], "z": [1, 1, 3, 2, 3, 4]},
    parameters={"b": 0.8, "c": [-0.9, 0.1, 1.2]},
    shifted={"c": [-0.3, 0.7, 1.8]},
    simulate=lambda d, p, rng: {
        "y": ordinal(rng.logistic(p.b * d.x), p.c),
        "z": ordinal(rng.normal(p.b * d.x), p.c),
    },
)

# Multivariate

CASES["multinomial"] = Case(
    stan=program(
        data="int K; array[K] int<lower=0> y;",
        parameters="simplex[K] theta;",
        priors="theta ~ dirichlet(rep_vector(2, K));",
        likelihood="y ~ multinomial(theta);",
    ),
    data={"K": 4, "y": [7, 5, 2, 1]},
    parameters={"theta": [0.4, 0.3, 0.2, 0.1]},
    shifted={"theta": [0.25, 0.3, 0.2, 0.25]},
    simulate=lambda d, p, rng: {"y": rng.multinomial(d.y.sum(), p.theta)},
)

CASES["multi_normal"] = Case(
    stan=program(
        data="int N; array[N] vector[2] y;",
        parameters="vector[2] mu; cov_matrix[2] Sigma;",
        priors="mu ~ normal(0, 2); Sigma ~ inv_wishart(4, identity_matrix(2));",
        likelihood="y ~ multi_normal(mu, Sigma);",
    ),
    data={"N": 4, "y": PAIRS},
    parameters={"mu": [0.5, -0.5], "Sigma": [[1.0, 0.8], [0.8, 1.5]]},
    shifted={"mu": [1.0, -0.5]},
    simulate=lambda d, p, rng: {"y": rng.multivariate_normal(p.mu, p.Sigma, d.N)},
)

CASES["multi_normal_cholesky"] = Case(
    stan=program(
        data="int N; matrix[N, 2] y;",
        parameters="vector[2] mu; vector<lower=0>[2] s; cholesky_factor_corr[2] L;",
        priors="mu ~ normal(0, 2); s ~ exponential(1); L ~ lkj_corr_cholesky(2);",
        likelihood="""
            for (n in 1:N) {
              target += multi_normal_cholesky_lpdf(y[n]' | mu, diag_pre_multiply(s, L));
            }
        """,
    ),
    data={"N": 4, "y": PAIRS},
    parameters={"mu": [0.5, -0.5], "s": [0.8, 1.4], "L": [[1.0, 0.0], [-0.6, 0.8]]},
    shifted={"mu": [0.9, 0.2]},
    simulate=lambda d, p, rng: {"y": p.mu + p.s * (rng.normal(size=(d.N, 2)) @ p.L.T)},
)


def multi_student_t(d, p, rng):
    z = rng.multivariate_normal(np.zeros(2), d.Sigma, d.N)
    return {"y": p.mu + z / np.sqrt(rng.chisquare(p.nu, (d.N, 1)) / p.nu)}


CASES["multi_student_t"] = Case(
    stan=program(
        data="int N; matrix[2, 2] Sigma; array[N] vector[2] y;",
        parameters="real<lower=0> nu; vector[2] mu;",
        priors="nu ~ gamma(2, 0.1); mu ~ normal(0, 2);",
        likelihood="y ~ multi_student_t(nu, mu, Sigma);",
    ),
    data={"N": 4, "Sigma": [[1.0, 0.6], [0.6, 1.5]], "y": PAIRS},
    parameters={"nu": 4.0, "mu": [0.5, -0.5]},
    shifted={"mu": [1.2, -1.2]},
    simulate=multi_student_t,
)

CASES["dirichlet"] = Case(
    stan=program(
        data="int N; int K; array[N] simplex[K] y;",
        parameters="vector<lower=0>[K] alpha;",
        priors="alpha ~ gamma(2, 0.5);",
        likelihood="""
            for (n in 1:N) {
              y[n] ~ dirichlet(alpha);
            }
        """,
    ),
    data={"N": 3, "K": 3, "y": [[0.2, 0.5, 0.3], [0.1, 0.7, 0.2], [0.4, 0.35, 0.25]]},
    parameters={"alpha": [2.0, 4.0, 1.5]},
    shifted={"alpha": [3.2, 4.0, 1.5]},
    simulate=lambda d, p, rng: {"y": rng.dirichlet(p.alpha, d.N)},
)


def wishart(d, p, rng):
    z = rng.multivariate_normal(np.zeros(2), p.Sigma, d.nu)
    return {"S": z.T @ z}


CASES["wishart"] = Case(
    stan=program(
        data="int nu; cov_matrix[2] S;",
        parameters="cov_matrix[2] Sigma;",
        priors="Sigma ~ inv_wishart(4, identity_matrix(2));",
        likelihood="S ~ wishart(nu, Sigma);",
    ),
    data={"nu": 7, "S": [[6.1, 2.4], [2.4, 11.3]]},
    parameters={"Sigma": [[1.0, 0.5], [0.5, 1.5]]},
    shifted={"Sigma": [[1.5, 0.75], [0.75, 2.25]]},
    simulate=wishart,
)

# GLM forms

CASES["normal_id_glm"] = Case(
    stan=program(
        data="int N; matrix[N, 2] X; vector[N] y;",
        parameters="real a; vector[2] b; real<lower=0> sigma;",
        priors="a ~ normal(0, 2); b ~ normal(0, 1); sigma ~ exponential(1);",
        likelihood="target += normal_id_glm_lpdf(y | X, a, b, sigma);",
    ),
    data={"N": 6, "X": DESIGN, "y": REALS},
    parameters={"a": 0.4, "b": [0.7, -0.5], "sigma": 0.8},
    shifted={"a": 0.8},
    simulate=lambda d, p, rng: {"y": rng.normal(p.a + d.X @ p.b, p.sigma)},
)

CASES["bernoulli_and_binomial_logit_glm"] = Case(
    stan=program(
        data="""
            int N; matrix[N, 2] X; array[N] int n;
            array[N] int<lower=0, upper=1> y; array[N] int<lower=0> k;
        """,
        parameters="real a; vector[2] b;",
        priors="a ~ normal(0, 2); b ~ normal(0, 1);",
        likelihood="""
            y ~ bernoulli_logit_glm(X, a, b);
            target += binomial_logit_glm_lpmf(k | n, X, a, b);
        """,
    ),
    data={"N": 6, "X": DESIGN, "n": [5, 3, 12, 8, 20, 6], "y": BITS, "k": COUNTS},
    parameters={"a": -0.4, "b": [0.9, -0.5]},
    shifted={"a": 0.4},
    simulate=lambda d, p, rng: {
        "y": rng.binomial(1, expit(p.a + d.X @ p.b)),
        "k": rng.binomial(d.n, expit(p.a + d.X @ p.b)),
    },
)

CASES["poisson_and_neg_binomial_2_log_glm"] = Case(
    stan=program(
        data="""
            int N; matrix[N, 2] X; vector[N] log_exposure;
            array[N] int<lower=0> y; array[N] int<lower=0> z;
        """,
        parameters="real a; vector[2] b; real<lower=0> phi;",
        priors="a ~ normal(0, 2); b ~ normal(0, 1); phi ~ gamma(2, 1);",
        likelihood="""
            y ~ poisson_log_glm(X, a + log_exposure, b);
            target += neg_binomial_2_log_glm_lpmf(z | X, a, b, phi);
        """,
    ),
    data={
        "N": 6,
        "X": DESIGN,
        "log_exposure": [0.0, -0.5, 0.7, 0.0, 1.0, -0.2],
        "y": COUNTS,
        "z": [0, 4, 1, 2, 2, 9],
    },
    parameters={"a": 0.8, "b": [0.5, -0.3], "phi": 2.0},
    shifted={"a": 1.2},
    simulate=lambda d, p, rng: {
        "y": rng.poisson(np.exp(p.a + d.log_exposure + d.X @ p.b)),
        "z": negative_binomial(np.exp(p.a + d.X @ p.b), p.phi, rng),
    },
)

CASES["categorical_logit_glm"] = Case(
    stan=program(
        data="int N; int K; matrix[N, 2] X; array[N] int<lower=1, upper=K> y;",
        parameters="vector[K] a; matrix[2, K] B;",
        priors="a ~ normal(0, 2); to_vector(B) ~ normal(0, 1);",
        likelihood="y ~ categorical_logit_glm(X, a, B);",
    ),
    data={"N": 6, "K": 3, "X": DESIGN, "y": CATEGORIES},
    parameters={"a": [0.3, 0.0, -0.4], "B": [[-0.8, 0.1, 0.7], [0.5, -0.6, 0.0]]},
    shifted={"a": [-0.3, 0.0, 0.3]},
    simulate=lambda d, p, rng: {"y": categorical(softmax(p.a + d.X @ p.B, axis=1), rng)},
)

CASES["ordered_logistic_glm"] = Case(
    stan=program(
        data="int N; int K; matrix[N, 2] X; array[N] int<lower=1, upper=K> y;",
        parameters="vector[2] b; ordered[K - 1] c;",
        priors="b ~ normal(0, 1); c ~ normal(0, 2);",
        likelihood="target += ordered_logistic_glm_lpmf(y | X, b, c);",
    ),
    data={"N": 6, "K": 3, "X": DESIGN, "y": CATEGORIES},
    parameters={"b": [0.9, -0.5], "c": [-0.6, 0.9]},
    shifted={"c": [0.3, 1.8]},
    simulate=lambda d, p, rng: {"y": ordinal(rng.logistic(d.X @ p.b), p.c)},
)

# Truncation


def truncated_normal(mu, sigma, lower, upper, size, rng):
    u = rng.uniform(ndtr((lower - mu) / sigma), ndtr((upper - mu) / sigma), size)
    return mu + sigma * ndtri(u)


def truncated_poisson(rate, lower, upper, size, rng):
    """By rejection; both limits are included."""
    y = rng.poisson(rate, size)
    while (outside := (y < lower) | (y > upper)).any():
        y[outside] = rng.poisson(rate, outside.sum())
    return y


CASES["truncated_one_side"] = Case(
    stan=program(
        data="int N; real U; vector<lower=0>[N] y; vector[N] z;",
        parameters="real mu; real<lower=0> sigma;",
        priors="mu ~ normal(0, 2); sigma ~ exponential(1);",
        likelihood="""
            for (n in 1:N) {
              y[n] ~ normal(mu, sigma) T[0, ];
              z[n] ~ normal(mu, sigma) T[, U];
            }
        """,
    ),
    data={"N": 4, "U": 0.8, "y": [0.4, 1.6, 0.1, 0.9], "z": [-0.7, 0.5, 0.1, -1.4]},
    parameters={"mu": 0.3, "sigma": 1.1},
    shifted={"sigma": 1.65},
    simulate=lambda d, p, rng: {
        "y": truncated_normal(p.mu, p.sigma, 0, np.inf, d.N, rng),
        "z": truncated_normal(p.mu, p.sigma, -np.inf, d.U, d.N, rng),
    },
)

CASES["truncated_both_sides_vectorised"] = Case(
    stan=program(
        data="int N; real L; real U; vector<lower=L, upper=U>[N] y;",
        parameters="real mu; real<lower=0> sigma;",
        priors="mu ~ normal(0, 2); sigma ~ exponential(1);",
        likelihood="y ~ normal(mu, sigma) T[L, U];",
    ),
    data={"N": 6, "L": -1.0, "U": 2.0, "y": REALS},
    parameters={"mu": 1.2, "sigma": 1.0},
    shifted={"mu": 0.5},
    simulate=lambda d, p, rng: {"y": truncated_normal(p.mu, p.sigma, d.L, d.U, d.N, rng)},
)

CASES["truncated_discrete"] = Case(
    stan=program(
        data="int N; array[N] int<lower=1> y; array[N] int z;",
        parameters="real<lower=0> rate;",
        priors="rate ~ gamma(2, 1);",
        likelihood="""
            for (n in 1:N) {
              y[n] ~ poisson(rate) T[1, ];
              z[n] ~ poisson(2 * rate) T[2, 5];
            }
        """,
    ),
    data={"N": 4, "y": [1, 3, 2, 1], "z": [2, 5, 3, 4]},
    parameters={"rate": 1.6},
    shifted={"rate": 2.4},
    simulate=lambda d, p, rng: {
        "y": truncated_poisson(p.rate, 1, np.inf, d.N, rng),
        "z": truncated_poisson(2 * p.rate, 2, 5, d.N, rng),
    },
)


def lccdf_case(declaration):
    return Case(
        stan=program(
            data=f"int N; real L; {declaration}",
            parameters="real mu; real<lower=0> sigma;",
            priors="mu ~ normal(0, 2); sigma ~ exponential(1);",
            likelihood="target += normal_lpdf(y | mu, sigma) - N * normal_lccdf(L | mu, sigma);",
        ),
        data={"N": 6, "L": 0.5, "y": POSITIVES},
        parameters={"mu": 0.9, "sigma": 1.1},
        shifted={"sigma": 1.65},
        simulate=lambda d, p, rng: {"y": truncated_normal(p.mu, p.sigma, d.L, np.inf, d.N, rng)},
    )


CASES["lccdf_declared_bound"] = lccdf_case("vector<lower=L>[N] y;")
# Only the normalising term says where the support ends.
CASES["lccdf_no_declared_bound"] = lccdf_case("vector[N] y;")

CASES["lccdf_discrete"] = Case(
    stan=program(
        data="int N; array[N] int y;",
        parameters="real<lower=0> rate;",
        priors="rate ~ gamma(2, 1);",
        likelihood="""
            for (n in 1:N) {
              target += poisson_lpmf(y[n] | rate) - poisson_lccdf(0 | rate);
            }
        """,
    ),
    data={"N": 5, "y": [1, 3, 2, 1, 1]},
    parameters={"rate": 1.4},
    shifted={"rate": 2.1},
    simulate=lambda d, p, rng: {"y": truncated_poisson(p.rate, 1, np.inf, d.N, rng)},
)

CASES["truncated_per_row_brms"] = Case(
    stan=program(
        data="int N; vector[N] Y; array[N] real lb; array[N] real ub; vector[N] x; int prior_only;",
        parameters="real Intercept; real b; real<lower=0> sigma;",
        transformed_parameters="""
            real lprior = 0;
            lprior += student_t_lpdf(Intercept | 3, 0, 2.5);
            lprior += normal_lpdf(b | 0, 1);
            lprior += student_t_lpdf(sigma | 3, 0, 2.5) - 1 * student_t_lccdf(0 | 3, 0, 2.5);
        """,
        priors="target += lprior;",
        likelihood="""
            if (!prior_only) {
              vector[N] mu = rep_vector(0.0, N);
              mu += Intercept + b * x;
              for (n in 1:N) {
                target += normal_lpdf(Y[n] | mu[n], sigma)
                  - log_diff_exp(normal_lcdf(ub[n] | mu[n], sigma),
                                 normal_lcdf(lb[n] | mu[n], sigma));
              }
            }
        """,
    ),
    data={
        "N": 6,
        "Y": REALS,
        "lb": [-1.0, -2.0, 0.5, 0.0, 1.0, -1.0],
        "ub": [1.0, 0.0, 3.0, 1.5, 4.0, 1.2],
        "x": X,
        "prior_only": 0,
    },
    parameters={"Intercept": 0.4, "b": 0.6, "sigma": 0.9},
    shifted={"Intercept": 1.1},
    simulate=lambda d, p, rng: {
        "Y": truncated_normal(p.Intercept + p.b * d.x, p.sigma, d.lb, d.ub, d.N, rng)
    },
)

# Wiener diffusion


def lower_passage_density(t, boundary, start, drift):
    """Density of reaching 0 first at time t, from the relative position `start`."""
    u = t / boundary**2
    images = start + 2 * np.arange(-6, 7)[:, None]
    early = (images * np.exp(-(images**2) / (2 * u))).sum(axis=0) / np.sqrt(2 * np.pi * u**3)
    modes = np.pi * np.arange(1, 9)[:, None]
    late = (modes * np.exp(-(modes**2) * u / 2) * np.sin(modes * start)).sum(axis=0)
    tilt = np.exp(-drift * boundary * start - drift**2 * t / 2)
    return np.where(u < 1, early, late) * tilt / boundary**2


@cache
def passage_table(boundary, start, drift):
    """A grid of times, and the defective CDFs on it of the lower and the upper boundary."""
    t = boundary**2 * np.geomspace(1e-4, 8, 8000)
    lower = cumulative_trapezoid(lower_passage_density(t, boundary, start, drift), t, initial=0)
    upper = cumulative_trapezoid(
        lower_passage_density(t, boundary, 1 - start, -drift), t, initial=0
    )
    assert abs(lower[-1] + upper[-1] - 1) < 1e-5
    return t, lower, upper


def diffusion(boundary, ndt, start, drifts, rng):
    """Response times, and choices with 1 for the upper boundary."""
    times, choices = [], []
    for drift in drifts:
        t, lower, upper = passage_table(float(boundary), float(start), float(drift))
        choice = int(rng.random() < upper[-1])
        cdf = upper if choice else lower
        times.append(ndt + np.interp(rng.random() * cdf[-1], cdf, t))
        choices.append(choice)
    return np.array(times), np.array(choices)


def wiener_branches(d, p, rng):
    rt, choice = diffusion(p.alpha, p.tau, p.beta, np.full(d.N, p.delta), rng)
    return {"rt": rt, "choice": choice}


CASES["wiener_branches"] = Case(
    stan=program(
        data="int N; vector<lower=0>[N] rt; array[N] int<lower=0, upper=1> choice;",
        parameters="""
            real<lower=0> alpha; real<lower=0, upper=0.4> tau;
            real<lower=0, upper=1> beta; real delta;
        """,
        priors="""
            alpha ~ gamma(6, 4); tau ~ uniform(0, 0.4);
            beta ~ beta(5, 5); delta ~ normal(0, 2);
        """,
        likelihood="""
            for (n in 1:N) {
              if (choice[n] == 1) {
                rt[n] ~ wiener(alpha, tau, beta, delta);
              } else {
                rt[n] ~ wiener(alpha, tau, 1 - beta, -delta);
              }
            }
        """,
    ),
    data={"N": 5, "rt": [0.52, 0.81, 0.64, 1.35, 0.47], "choice": [1, 1, 0, 1, 0]},
    parameters={"alpha": 1.5, "tau": 0.25, "beta": 0.42, "delta": 0.8},
    shifted={"alpha": 1.9, "delta": 0.1},
    simulate=wiener_branches,
)


def wiener_brms(d, p, rng):
    rt, choice = diffusion(p.bs, p.ndt, p.bias, p.Intercept + p.b * d.x, rng)
    return {"Y": rt, "dec": choice}


CASES["wiener_brms"] = Case(
    stan=program(
        functions="""
            real wiener_diffusion_lpdf(real y, int dec, real a, real t0, real w, real v) {
              if (dec == 1) {
                return wiener_lpdf(y | a, t0, w, v);
              } else {
                return wiener_lpdf(y | a, t0, 1 - w, -v);
              }
            }
        """,
        data="int N; vector[N] Y; array[N] int<lower=0, upper=1> dec; vector[N] x;",
        parameters="""
            real Intercept; real b; real<lower=0> bs;
            real<lower=0, upper=0.4> ndt; real<lower=0, upper=1> bias;
        """,
        priors="""
            target += normal_lpdf(Intercept | 0, 2);
            target += normal_lpdf(b | 0, 1);
            target += gamma_lpdf(bs | 6, 4);
            target += uniform_lpdf(ndt | 0, 0.4);
            target += beta_lpdf(bias | 5, 5);
        """,
        likelihood="""
            vector[N] mu = Intercept + b * x;
            for (n in 1:N) {
              target += wiener_diffusion_lpdf(Y[n] | dec[n], bs, ndt, bias, mu[n]);
            }
        """,
    ),
    data={"N": 6, "Y": [0.52, 0.81, 0.64, 1.35, 0.47, 0.58], "dec": BITS, "x": X},
    parameters={"Intercept": 0.2, "b": 1.0, "bs": 1.3, "ndt": 0.3, "bias": 0.58},
    shifted={"Intercept": -0.5, "bs": 1.65},
    simulate=wiener_brms,
)
