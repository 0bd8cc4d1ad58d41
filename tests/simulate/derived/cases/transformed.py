"""Outcomes that are transformed first, and outcomes that depend on earlier ones."""

import numpy as np
from scipy.special import expit

from tests.simulate.derived.cases.case import Case, X, categorical, program

CASES = {}

POSITIVES = [0.6, 1.4, 2.2, 0.9, 3.1, 1.7]
SERIES = [1.4, 0.6, 1.1, -0.2, 0.5, 0.9]

CASES["shifted_lognormal"] = Case(
    stan=program(
        data="int N; vector<lower=0>[N] rt;",
        parameters="real mu; real<lower=0> sigma; real<lower=0, upper=0.4> ndt;",
        priors="mu ~ normal(-1, 1); sigma ~ exponential(2); ndt ~ uniform(0, 0.4);",
        likelihood="target += lognormal_lpdf(rt - ndt | mu, sigma);",
    ),
    data={"N": 5, "rt": [0.52, 0.81, 0.64, 1.15, 0.47]},
    parameters={"mu": -1.0, "sigma": 0.5, "ndt": 0.25},
    shifted={"ndt": 0.35},
    simulate=lambda d, p, rng: {"rt": p.ndt + rng.lognormal(p.mu, p.sigma, d.N)},
)

CASES["log_with_jacobian"] = Case(
    stan=program(
        data="int N; vector<lower=0>[N] y;",
        parameters="real mu; real<lower=0> sigma;",
        priors="mu ~ normal(0, 2); sigma ~ exponential(1);",
        likelihood="log(y) ~ normal(mu, sigma); target += -sum(log(y));",
    ),
    data={"N": 6, "y": POSITIVES},
    parameters={"mu": 0.3, "sigma": 0.7},
    shifted={"mu": 0.65},
    simulate=lambda d, p, rng: {"y": rng.lognormal(p.mu, p.sigma, d.N)},
)

CASES["logit_with_jacobian"] = Case(
    stan=program(
        data="int N; array[N] real<lower=0, upper=1> y;",
        parameters="real mu; real<lower=0> sigma;",
        priors="mu ~ normal(0, 2); sigma ~ exponential(1);",
        likelihood="""
            for (n in 1:N) {
              target += normal_lpdf(logit(y[n]) | mu, sigma) - log(y[n]) - log1m(y[n]);
            }
        """,
    ),
    data={"N": 5, "y": [0.31, 0.55, 0.88, 0.72, 0.44]},
    parameters={"mu": 0.5, "sigma": 1.0},
    shifted={"mu": 1.0},
    simulate=lambda d, p, rng: {"y": expit(rng.normal(p.mu, p.sigma, d.N))},
)

CASES["scaled_residuals"] = Case(
    stan=program(
        data="int N; vector[N] x; vector[N] y;",
        parameters="real a; real b; real<lower=0> sigma;",
        priors="a ~ normal(0, 2); b ~ normal(0, 1); sigma ~ exponential(1);",
        likelihood="""
            vector[N] z = (y - a - b * x) / sigma;
            z ~ student_t(5, 0, 1);
            target += -N * log(sigma);
        """,
    ),
    data={"N": 6, "x": X, "y": SERIES},
    parameters={"a": 0.6, "b": -0.4, "sigma": 0.5},
    shifted={"a": 0.9},
    simulate=lambda d, p, rng: {"y": p.a + p.b * d.x + p.sigma * rng.standard_t(5, d.N)},
)

CASES["shifted_poisson"] = Case(
    stan=program(
        data="int N; array[N] int<lower=1> y;",
        parameters="real<lower=0> rate;",
        priors="rate ~ gamma(2, 1);",
        likelihood="""
            for (n in 1:N) {
              y[n] - 1 ~ poisson(rate);
            }
        """,
    ),
    data={"N": 5, "y": [1, 3, 2, 5, 2]},
    parameters={"rate": 1.8},
    shifted={"rate": 2.6},
    simulate=lambda d, p, rng: {"y": 1 + rng.poisson(p.rate, d.N)},
)

CASES["log_in_transformed_data"] = Case(
    stan=program(
        data="int N; vector[N] x; vector<lower=0>[N] y;",
        transformed_data="vector[N] log_y = log(y);",
        parameters="real a; real b; real<lower=0> sigma;",
        priors="a ~ normal(0, 2); b ~ normal(0, 1); sigma ~ exponential(1);",
        likelihood="log_y ~ normal(a + b * x, sigma); target += -sum(log_y);",
    ),
    data={"N": 6, "x": X, "y": POSITIVES},
    parameters={"a": 0.3, "b": 0.4, "sigma": 0.6},
    shifted={"a": 0.6},
    simulate=lambda d, p, rng: {"y": rng.lognormal(p.a + p.b * d.x, p.sigma)},
)

# Outcomes that depend on earlier ones


def ar1_from(first, d, p, rng):
    y = [first]
    for _ in range(d.N - 1):
        y.append(rng.normal(p.a + p.b * y[-1], p.s))
    return {"y": np.array(y)}


def ar1_case(likelihood, simulate):
    return Case(
        stan=program(
            data="int N; vector[N] y;",
            parameters="real a; real<lower=-1, upper=1> b; real<lower=0> s;",
            priors="a ~ normal(0, 1); b ~ uniform(-1, 1); s ~ exponential(1);",
            likelihood=likelihood,
        ),
        data={"N": 6, "y": SERIES},
        parameters={"a": 0.1, "b": 0.7, "s": 0.6},
        shifted={"a": 0.35},
        simulate=simulate,
    )


CASES["ar1_stationary_loop"] = ar1_case(
    """
    y[1] ~ normal(a / (1 - b), s / sqrt(1 - square(b)));
    for (n in 2:N) {
      y[n] ~ normal(a + b * y[n - 1], s);
    }
    """,
    lambda d, p, rng: ar1_from(rng.normal(p.a / (1 - p.b), p.s / np.sqrt(1 - p.b**2)), d, p, rng),
)

CASES["ar1_vectorised"] = ar1_case(
    "y[2:N] ~ normal(a + b * y[1:(N - 1)], s);",
    lambda d, p, rng: ar1_from(d.y[0], d, p, rng),
)


def ar2(d, p, rng):
    y = np.array(d.y, dtype=float)
    for n in range(2, d.N):
        y[n] = rng.normal(p.a + p.b[0] * y[n - 1] + p.b[1] * y[n - 2], p.s)
    return {"y": y}


CASES["ar2"] = Case(
    stan=program(
        data="int N; array[N] real y;",
        parameters="real a; array[2] real b; real<lower=0> s;",
        priors="a ~ normal(0, 1); b ~ normal(0, 0.5); s ~ exponential(1);",
        likelihood="""
            for (n in 3:N) {
              real m = a;
              for (k in 1:2) {
                m += b[k] * y[n - k];
              }
              target += normal_lpdf(y[n] | m, s);
            }
        """,
    ),
    data={"N": 6, "y": SERIES},
    parameters={"a": 0.3, "b": [0.8, -0.5], "s": 0.6},
    shifted={"a": 0.65},
    simulate=ar2,
)


def ma1(d, p, rng):
    error = rng.normal(0, p.s, d.N)
    return {"y": p.mu + error + p.theta * np.r_[0, error[:-1]]}


CASES["ma1_in_transformed_parameters"] = Case(
    stan=program(
        data="int N; vector[N] y;",
        parameters="real mu; real<lower=-1, upper=1> theta; real<lower=0> s;",
        transformed_parameters="""
            vector[N] error;
            error[1] = y[1] - mu;
            for (n in 2:N) {
              error[n] = y[n] - mu - theta * error[n - 1];
            }
        """,
        priors="mu ~ normal(0, 2); theta ~ uniform(-1, 1); s ~ exponential(1);",
        likelihood="target += normal_lpdf(error | 0, s);",
    ),
    data={"N": 6, "y": SERIES},
    parameters={"mu": 0.6, "theta": 0.7, "s": 0.6},
    shifted={"mu": 1.0},
    simulate=ma1,
)


def arma(d, p, rng):
    error = rng.normal(0, p.s, d.N)
    y = p.a + error
    for n in range(1, d.N):
        y[n] += p.phi * y[n - 1] + p.theta * error[n - 1]
    return {"y": y}


CASES["arma_residuals"] = Case(
    stan=program(
        data="int N; vector[N] y;",
        parameters="real a; real phi; real theta; real<lower=0> s;",
        priors="""
            a ~ normal(0, 1); phi ~ normal(0, 0.5); theta ~ normal(0, 0.5); s ~ exponential(1);
        """,
        likelihood="""
            real error = y[1] - a;
            error ~ normal(0, s);
            for (n in 2:N) {
              error = y[n] - (a + phi * y[n - 1] + theta * error);
              error ~ normal(0, s);
            }
        """,
    ),
    data={"N": 6, "y": SERIES},
    parameters={"a": 0.3, "phi": 0.5, "theta": 0.4, "s": 0.7},
    shifted={"a": 0.65},
    simulate=arma,
)


def garch(d, p, rng):
    y = np.empty(d.N)
    variance = d.first_sd**2
    for n in range(d.N):
        y[n] = rng.normal(p.mu, np.sqrt(variance))
        variance = p.omega + p.a * (y[n] - p.mu) ** 2 + p.b * variance
    return {"y": y}


CASES["garch"] = Case(
    stan=program(
        data="int N; real<lower=0> first_sd; vector[N] y;",
        parameters="""
            real mu; real<lower=0> omega; real<lower=0, upper=1> a; real<lower=0, upper=1> b;
        """,
        transformed_parameters="""
            vector[N] h;
            h[1] = square(first_sd);
            for (n in 2:N) {
              h[n] = omega + a * square(y[n - 1] - mu) + b * h[n - 1];
            }
        """,
        priors="mu ~ normal(0, 1); omega ~ exponential(2); a ~ beta(2, 2); b ~ beta(2, 2);",
        likelihood="y ~ normal(mu, sqrt(h));",
    ),
    data={"N": 6, "first_sd": 0.9, "y": SERIES},
    parameters={"mu": 0.4, "omega": 0.15, "a": 0.6, "b": 0.25},
    shifted={"mu": 0.8},
    simulate=garch,
)


def markov_chain(d, p, rng):
    state = np.array(d.state)
    for n in range(1, d.N):
        state[n] = categorical(p.transition[state[n - 1] - 1], rng)
    return {"state": state}


CASES["markov_chain"] = Case(
    stan=program(
        data="int N; int K; array[N] int<lower=1, upper=K> state;",
        parameters="array[K] simplex[K] transition;",
        priors="""
            for (k in 1:K) {
              transition[k] ~ dirichlet(rep_vector(1, K));
            }
        """,
        likelihood="""
            for (n in 2:N) {
              state[n] ~ categorical(transition[state[n - 1]]);
            }
        """,
    ),
    data={"N": 7, "K": 3, "state": [2, 2, 3, 1, 1, 1, 2]},
    parameters={"transition": [[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.4, 0.1, 0.5]]},
    shifted={"transition": [[0.5, 0.2, 0.3], [0.1, 0.4, 0.5], [0.2, 0.1, 0.7]]},
    simulate=markov_chain,
)


def vector_autoregression(d, p, rng):
    y = np.array(d.y, dtype=float)
    noise = rng.multivariate_normal(np.zeros(2), d.Sigma, d.N)
    for n in range(1, d.N):
        y[n] = p.c + p.A @ y[n - 1] + noise[n]
    return {"y": y}


CASES["vector_autoregression"] = Case(
    stan=program(
        data="int N; matrix[2, 2] Sigma; array[N] vector[2] y;",
        parameters="vector[2] c; matrix[2, 2] A;",
        priors="c ~ normal(0, 1); to_vector(A) ~ normal(0, 0.5);",
        likelihood="""
            for (n in 2:N) {
              y[n] ~ multi_normal(c + A * y[n - 1], Sigma);
            }
        """,
    ),
    data={
        "N": 4,
        "Sigma": [[0.5, 0.2], [0.2, 0.4]],
        "y": [[1.0, -0.8], [0.3, -1.1], [-0.4, -0.2], [0.6, 0.1]],
    },
    parameters={"c": [0.2, -0.1], "A": [[0.6, 0.4], [-0.3, 0.5]]},
    shifted={"c": [0.6, -0.45]},
    simulate=vector_autoregression,
)


def q_learning(d, p, rng):
    value = [0.0, 0.0]
    choice = np.empty(d.N, dtype=int)
    for n in range(d.N):
        arm = int(rng.random() < expit(p.beta * (value[1] - value[0])))
        value[arm] += p.alpha * (d.payoff[n, arm] - value[arm])
        choice[n] = arm + 1
    return {"choice": choice}


CASES["q_learning"] = Case(
    stan=program(
        data="int N; matrix[N, 2] payoff; array[N] int<lower=1, upper=2> choice;",
        parameters="real<lower=0, upper=1> alpha; real<lower=0> beta;",
        priors="alpha ~ beta(2, 2); beta ~ gamma(2, 1);",
        likelihood="""
            vector[2] Q = rep_vector(0, 2);
            for (n in 1:N) {
              choice[n] ~ categorical_logit(beta * Q);
              Q[choice[n]] += alpha * (payoff[n, choice[n]] - Q[choice[n]]);
            }
        """,
    ),
    data={
        "N": 8,
        "payoff": [[-1, 1], [-1, 1], [1, 1], [-1, 1], [-1, -1], [-1, 1], [1, 1], [-1, 1]],
        "choice": [1, 2, 2, 2, 2, 1, 2, 2],
    },
    parameters={"alpha": 0.35, "beta": 1.5},
    shifted={"alpha": 0.55, "beta": 2.6},
    simulate=q_learning,
)
