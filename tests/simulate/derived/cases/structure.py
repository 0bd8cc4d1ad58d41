"""Simple distributions inside loops, branches, indexing, functions and several outcomes."""

import numpy as np
from scipy.special import expit

from tests.simulate.derived.cases.case import DESIGN, Case, X, program

CASES = {}

Y = [0.3, -0.8, 1.1, 0.5, 1.9, 0.7]

CASES["loop_with_locals"] = Case(
    stan=program(
        data="int N; vector[N] x; array[N] real y;",
        parameters="real a; real b; real<lower=0> sigma;",
        priors="a ~ normal(0, 2); b ~ normal(0, 1); sigma ~ exponential(1);",
        likelihood="""
            for (n in 1:N) {
              real observed = y[n];
              real m = a;
              real s = sigma * exp(0.3 * x[n]);
              m += b * x[n];
              target += normal_lpdf(observed | m, s);
            }
        """,
    ),
    data={"N": 6, "x": X, "y": Y},
    parameters={"a": 0.4, "b": 0.7, "sigma": 0.8},
    shifted={"a": 0.8},
    simulate=lambda d, p, rng: {"y": rng.normal(p.a + p.b * d.x, p.sigma * np.exp(0.3 * d.x))},
)

CASES["nested_loops"] = Case(
    stan=program(
        data="int I; int J; array[I, J] int<lower=0, upper=1> y;",
        parameters="vector[I] ability; vector[J] difficulty;",
        priors="ability ~ std_normal(); difficulty ~ normal(0, 2);",
        likelihood="""
            for (j in 1:J) {
              for (i in 1:I) {
                y[i, j] ~ bernoulli_logit(ability[i] - difficulty[j]);
              }
            }
        """,
    ),
    data={"I": 2, "J": 3, "y": [[1, 0, 0], [1, 1, 0]]},
    parameters={"ability": [-0.5, 0.9], "difficulty": [-1.0, 0.2, 1.1]},
    shifted={"ability": [0.4, 1.8]},
    simulate=lambda d, p, rng: {"y": rng.binomial(1, expit(p.ability[:, None] - p.difficulty))},
)

CASES["while_loop"] = Case(
    stan=program(
        data="int N; array[N] int<lower=0> y;",
        parameters="real<lower=0> first; real<lower=0, upper=1> decay;",
        priors="first ~ gamma(4, 0.5); decay ~ beta(2, 2);",
        likelihood="""
            int n = 1;
            real rate = first;
            while (n <= N) {
              y[n] ~ poisson(rate);
              rate *= decay;
              n += 1;
            }
        """,
    ),
    data={"N": 5, "y": [9, 5, 4, 1, 2]},
    parameters={"first": 8.0, "decay": 0.65},
    shifted={"first": 10.5},
    simulate=lambda d, p, rng: {"y": rng.poisson(p.first * p.decay ** np.arange(d.N))},
)


def branches_on_covariates(d, p, rng):
    normal = rng.normal(p.mu, p.sigma, d.N)
    laplace = rng.laplace(p.mu + d.x, p.sigma)
    logistic = rng.logistic(-p.mu, p.sigma, d.N)
    return {"y": np.select([d.group == 1, d.x > 0], [normal, laplace], logistic)}


CASES["branches_on_covariates"] = Case(
    stan=program(
        data="int N; array[N] int<lower=1, upper=2> group; vector[N] x; vector[N] y;",
        parameters="real mu; real<lower=0> sigma;",
        priors="mu ~ normal(0, 2); sigma ~ exponential(1);",
        likelihood="""
            for (n in 1:N) {
              if (group[n] == 1) {
                y[n] ~ normal(mu, sigma);
              } else if (x[n] > 0) {
                y[n] ~ double_exponential(mu + x[n], sigma);
              } else {
                target += logistic_lpdf(y[n] | -mu, sigma);
              }
            }
        """,
    ),
    data={"N": 6, "group": [1, 2, 2, 1, 2, 2], "x": X, "y": Y},
    parameters={"mu": 0.6, "sigma": 0.7},
    shifted={"mu": 1.1},
    simulate=branches_on_covariates,
)

CASES["slices"] = Case(
    stan=program(
        data="int N; int change; vector[N] y;",
        parameters="real before; real after; real<lower=0> sigma;",
        priors="before ~ normal(0, 2); after ~ normal(0, 2); sigma ~ exponential(1);",
        likelihood="""
            y[1:change] ~ normal(before, sigma);
            target += normal_lpdf(y[(change + 1):] | after, 2 * sigma);
        """,
    ),
    data={"N": 6, "change": 2, "y": Y},
    parameters={"before": -0.3, "after": 1.0, "sigma": 0.5},
    shifted={"after": 1.5},
    simulate=lambda d, p, rng: {
        "y": np.r_[
            rng.normal(p.before, p.sigma, d.change),
            rng.normal(p.after, 2 * p.sigma, d.N - d.change),
        ]
    },
)

CASES["ragged_segments"] = Case(
    stan=program(
        data="int N; int J; array[J] int sizes; vector[N] y;",
        parameters="vector[J] mu; real<lower=0> sigma;",
        priors="mu ~ normal(0, 2); sigma ~ exponential(1);",
        likelihood="""
            int start = 1;
            for (j in 1:J) {
              segment(y, start, sizes[j]) ~ normal(mu[j], sigma);
              start += sizes[j];
            }
        """,
    ),
    data={"N": 6, "J": 3, "sizes": [2, 1, 3], "y": Y},
    parameters={"mu": [-0.5, 1.6, 0.7], "sigma": 0.6},
    shifted={"mu": [-0.2, 1.9, 1.0]},
    simulate=lambda d, p, rng: {"y": rng.normal(np.repeat(p.mu, d.sizes), p.sigma)},
)


def multi_indexing(d, p, rng):
    y = np.empty(d.N)
    y[d.treated - 1] = rng.normal(p.mu[d.site[d.treated - 1] - 1] + p.effect, p.sigma)
    y[d.control - 1] = rng.normal(p.mu[d.site[d.control - 1] - 1], p.sigma)
    return {"y": y}


CASES["multi_indexing"] = Case(
    stan=program(
        data="int N; array[N] int site; array[3] int treated; array[3] int control; vector[N] y;",
        parameters="vector[2] mu; real effect; real<lower=0> sigma;",
        priors="mu ~ normal(0, 2); effect ~ normal(0, 1); sigma ~ exponential(1);",
        likelihood="""
            y[treated] ~ normal(mu[site[treated]] + effect, sigma);
            y[control] ~ normal(mu[site[control]], sigma);
        """,
    ),
    data={"N": 6, "site": [1, 1, 2, 2, 2, 1], "treated": [5, 1, 3], "control": [6, 2, 4], "y": Y},
    parameters={"mu": [-0.4, 0.6], "effect": 0.9, "sigma": 0.6},
    shifted={"effect": 1.3},
    simulate=multi_indexing,
)


def hierarchical(d, p, rng):
    x = (d.x - d.x.mean()) / d.x.std(ddof=1)
    return {"y": rng.normal(p.mu + p.tau * p.z[d.group - 1] + p.b * x, p.sigma)}


CASES["transformed_blocks"] = Case(
    stan=program(
        data="int N; int J; array[N] int<lower=1, upper=J> group; vector[N] x; vector[N] y;",
        transformed_data="vector[N] x_std = (x - mean(x)) / sd(x);",
        parameters="real mu; real<lower=0> tau; vector[J] z; real b; real<lower=0> sigma;",
        transformed_parameters="""
            vector[J] a = mu + tau * z;
            vector[N] fitted = a[group] + b * x_std;
        """,
        priors="""
            mu ~ normal(0, 2); tau ~ exponential(1); z ~ std_normal();
            b ~ normal(0, 1); sigma ~ exponential(1);
        """,
        likelihood="y ~ normal(fitted, sigma);",
    ),
    data={
        "N": 6,
        "J": 3,
        "group": [1, 2, 3, 1, 3, 2],
        "x": [21.0, 34.0, 40.0, 45.0, 58.0, 66.0],
        "y": Y,
    },
    parameters={"mu": 0.5, "tau": 0.8, "z": [-0.3, -1.1, 1.2], "b": 0.5, "sigma": 0.6},
    shifted={"mu": 0.8},
    simulate=hierarchical,
)

CASES["matrix_to_vector"] = Case(
    stan=program(
        data="int N; matrix[N, 2] X; matrix[N, 2] Y;",
        parameters="matrix[2, 2] B; real<lower=0> sigma;",
        priors="to_vector(B) ~ normal(0, 1); sigma ~ exponential(1);",
        likelihood="to_vector(Y) ~ normal(to_vector(X * B), sigma);",
    ),
    data={"N": 3, "X": DESIGN[:3], "Y": [[-1.0, 1.2], [-0.9, -0.6], [0.4, 1.1]]},
    parameters={"B": [[1.0, -0.6], [0.3, 1.2]], "sigma": 0.5},
    shifted={"B": [[1.25, -0.6], [0.3, 1.5]]},
    simulate=lambda d, p, rng: {"Y": rng.normal(d.X @ p.B, p.sigma)},
)

CASES["matrix_columns"] = Case(
    stan=program(
        data="int N; matrix[N, 2] Y;",
        parameters="real mu; real<lower=0> sigma;",
        priors="mu ~ normal(0, 2); sigma ~ exponential(1);",
        likelihood="col(Y, 1) ~ normal(mu, sigma); Y[:, 2] ~ lognormal(mu, sigma);",
    ),
    data={"N": 3, "Y": [[-0.2, 1.2], [0.9, 0.6], [0.4, 3.1]]},
    parameters={"mu": 0.3, "sigma": 0.6},
    shifted={"mu": 0.6},
    simulate=lambda d, p, rng: {
        "Y": np.c_[rng.normal(p.mu, p.sigma, d.N), rng.lognormal(p.mu, p.sigma, d.N)]
    },
)


def mediation(d, p, rng):
    m = rng.normal(p.a * d.x, p.sigma)
    return {"m": m, "y": rng.normal(p.b * m + p.c * d.x, p.sigma)}


def mediation_case(likelihood):
    return Case(
        stan=program(
            data="int N; vector[N] x; vector[N] m; vector[N] y;",
            parameters="real a; real b; real c; real<lower=0> sigma;",
            priors="a ~ std_normal(); b ~ std_normal(); c ~ std_normal(); sigma ~ exponential(1);",
            likelihood=likelihood,
        ),
        data={
            "N": 4,
            "x": [-1.2, -0.5, 0.9, 1.4],
            "m": [-0.4, -0.9, 1.3, 0.6],
            "y": [-1.0, -0.8, 2.1, 0.9],
        },
        parameters={"a": 0.7, "b": 1.2, "c": 0.3, "sigma": 0.6},
        shifted={"a": 1.05},
        simulate=mediation,
    )


CASES["dependent_outcomes"] = mediation_case(
    "m ~ normal(a * x, sigma); y ~ normal(b * m + c * x, sigma);"
)
CASES["dependent_outcomes_reversed"] = mediation_case(
    "y ~ normal(b * m + c * x, sigma); m ~ normal(a * x, sigma);"
)


def random_trials(d, p, rng):
    n = rng.poisson(p.rate, d.N)
    return {"n": n, "k": rng.binomial(n, p.theta)}


CASES["outcome_as_number_of_trials"] = Case(
    stan=program(
        data="int N; array[N] int<lower=0> n; array[N] int<lower=0> k;",
        parameters="real<lower=0> rate; real<lower=0, upper=1> theta;",
        priors="rate ~ gamma(3, 0.5); theta ~ beta(2, 2);",
        likelihood="k ~ binomial(n, theta); n ~ poisson(rate);",
    ),
    data={"N": 4, "n": [5, 8, 3, 6], "k": [2, 5, 1, 2]},
    parameters={"rate": 5.0, "theta": 0.4},
    shifted={"theta": 0.6},
    simulate=random_trials,
)

CASES["reduce_sum"] = Case(
    stan=program(
        functions="""
            real partial_sum(array[] int part, int start, int end, vector x, real a, real b) {
              return poisson_log_lpmf(part | a + b * x[start:end]);
            }
        """,
        data="int N; vector[N] x; array[N] int<lower=0> y;",
        parameters="real a; real b;",
        priors="a ~ normal(0, 2); b ~ normal(0, 1);",
        likelihood="target += reduce_sum(partial_sum, y, 1, x, a, b);",
    ),
    data={"N": 6, "x": X, "y": [1, 0, 3, 2, 6, 4]},
    parameters={"a": 0.8, "b": 0.6},
    shifted={"a": 1.15},
    simulate=lambda d, p, rng: {"y": rng.poisson(np.exp(p.a + p.b * d.x))},
)

CASES["lp_function"] = Case(
    stan=program(
        functions="""
            void observe_lp(vector values, vector location, real s) {
              values ~ normal(location, s);
            }
        """,
        data="int N; vector[N] x; vector[N] y;",
        parameters="real a; real b; real<lower=0> sigma;",
        priors="a ~ normal(0, 2); b ~ normal(0, 1); sigma ~ exponential(1);",
        likelihood="observe_lp(y, a + b * x, sigma);",
    ),
    data={"N": 6, "x": X, "y": Y},
    parameters={"a": 0.4, "b": 0.7, "sigma": 0.8},
    shifted={"a": 0.8},
    simulate=lambda d, p, rng: {"y": rng.normal(p.a + p.b * d.x, p.sigma)},
)

CASES["missing_placeholders"] = Case(
    stan=program(
        data="int N; array[N] int<lower=0, upper=1> observed; vector[N] y;",
        parameters="real mu; real<lower=0> sigma;",
        priors="mu ~ normal(0, 2); sigma ~ exponential(1);",
        likelihood="""
            for (n in 1:N) {
              if (observed[n]) {
                y[n] ~ normal(mu, sigma);
              }
            }
        """,
    ),
    data={"N": 6, "observed": [1, 0, 1, 1, 0, 1], "y": [0.3, -999.0, 1.1, 0.5, -999.0, -0.4]},
    parameters={"mu": 0.4, "sigma": 0.8},
    shifted={"mu": 0.8},
    simulate=lambda d, p, rng: {
        "y": np.where(d.observed == 1, rng.normal(p.mu, p.sigma, d.N), d.y)
    },
)


def processing_tree(d, p, rng):
    guess = (1 - p.recall) * p.guess
    return {"y": rng.multinomial(d.y.sum(axis=1), [p.recall, guess, 1 - p.recall - guess])}


CASES["fixed_row_totals"] = Case(
    stan=program(
        data="int N; array[N, 3] int<lower=0> y;",
        parameters="real<lower=0, upper=1> recall; real<lower=0, upper=1> guess;",
        transformed_parameters="""
            vector[3] theta = [recall, (1 - recall) * guess, (1 - recall) * (1 - guess)]';
        """,
        priors="recall ~ beta(2, 2); guess ~ beta(2, 2);",
        likelihood="""
            for (n in 1:N) {
              target += multinomial_lpmf(y[n] | theta);
            }
        """,
    ),
    data={"N": 3, "y": [[2, 1, 1], [5, 1, 4], [11, 6, 8]]},
    parameters={"recall": 0.45, "guess": 0.35},
    shifted={"recall": 0.6},
    simulate=processing_tree,
)
