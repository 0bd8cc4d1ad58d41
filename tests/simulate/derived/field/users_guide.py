"""Programs in the style of the Stan User's Guide."""

import numpy as np
from scipy import integrate, stats
from scipy.special import expit

from tests.simulate.derived.field.program import FieldProgram

PROGRAMS = {}

PROGRAMS["linear_regression"] = FieldProgram(
    stan="""
data {
  int<lower=0> N;
  int<lower=0> K;
  matrix[N, K] x;
  vector[N] y;
}
parameters {
  real alpha;
  vector[K] beta;
  real<lower=0> sigma;
}
model {
  y ~ normal(x * beta + alpha, sigma);
}
""",
    data={
        "N": 8,
        "K": 2,
        "x": [[-1.2, 0], [-0.7, 1], [-0.3, 0], [0.0, 1], [0.2, 1], [0.6, 0], [1.1, 1], [1.5, 0]],
        "y": [-0.9, 0.6, 0.1, 1.4, 0.9, 1.2, 2.6, 1.8],
    },
    simulate=None,  # Flat priors.
    is_proper=False,
)


def hierarchical_logistic(data, rng):
    mu = rng.normal(0, 2, data.D)
    sigma = np.abs(rng.normal(0, 1, data.D))
    beta = rng.normal(mu, sigma, (data.L, data.D))
    return {"y": rng.binomial(1, expit((data.x * beta[data.ll - 1]).sum(axis=1)))}


PROGRAMS["hierarchical_logistic"] = FieldProgram(
    stan="""
data {
  int<lower=1> D;
  int<lower=0> N;
  int<lower=1> L;
  array[N] int<lower=0, upper=1> y;
  array[N] int<lower=1, upper=L> ll;
  array[N] row_vector[D] x;
}
parameters {
  array[D] real mu;
  array[D] real<lower=0> sigma;
  array[L] vector[D] beta;
}
model {
  mu ~ normal(0, 2);
  sigma ~ normal(0, 1);
  for (l in 1:L) {
    beta[l] ~ normal(mu, sigma);
  }
  {
    vector[N] eta;
    for (n in 1:N) {
      eta[n] = x[n] * beta[ll[n]];
    }
    y ~ bernoulli_logit(eta);
  }
}
""",
    data={
        "D": 2,
        "N": 12,
        "L": 3,
        "y": [0, 0, 1, 1, 0, 1, 1, 1, 0, 1, 0, 1],
        "ll": [1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3],
        "x": [[1, v] for v in (-1.3, -0.2, 0.4, 1.1, -0.9, 0.1, 0.7, 1.6, -1.5, -0.4, 0.3, 0.9)],
    },
    simulate=hierarchical_logistic,
)


def ordered_logistic(data, rng):
    beta = rng.normal(0, 1, data.D)
    cuts = np.sort(rng.normal(0, 2, data.K - 1))
    return {"y": 1 + np.searchsorted(cuts, rng.logistic(data.x @ beta))}


PROGRAMS["ordered_logistic"] = FieldProgram(
    stan="""
data {
  int<lower=2> K;
  int<lower=0> N;
  int<lower=1> D;
  array[N] int<lower=1, upper=K> y;
  array[N] row_vector[D] x;
}
parameters {
  vector[D] beta;
  ordered[K - 1] c;
}
model {
  beta ~ std_normal();
  c ~ normal(0, 2);
  for (n in 1:N) {
    y[n] ~ ordered_logistic(x[n] * beta, c);
  }
}
""",
    data={
        "K": 4,
        "N": 8,
        "D": 2,
        "y": [1, 2, 1, 3, 2, 3, 4, 4],
        "x": [[-1.4, 0], [-0.8, 1], [-0.5, 0], [0.1, 1], [0.3, 0], [0.7, 0], [1.0, 1], [1.6, 1]],
    },
    simulate=ordered_logistic,
)


def irt_2pl(data, rng):
    alpha = rng.normal(size=data.J)
    beta = rng.normal(0, abs(rng.standard_cauchy()), data.K)
    gamma = rng.lognormal(0, abs(rng.normal(0, 0.5)), data.K)
    mu_beta = rng.standard_cauchy()
    j, k = data.jj - 1, data.kk - 1
    return {"y": rng.binomial(1, expit(gamma[k] * (alpha[j] - beta[k] - mu_beta)))}


PROGRAMS["irt_2pl"] = FieldProgram(
    stan="""
data {
  int<lower=1> J;
  int<lower=1> K;
  int<lower=1> N;
  array[N] int<lower=1, upper=J> jj;
  array[N] int<lower=1, upper=K> kk;
  array[N] int<lower=0, upper=1> y;
}
parameters {
  real mu_beta;
  vector[J] alpha;
  vector[K] beta;
  vector<lower=0>[K] gamma;
  real<lower=0> sigma_beta;
  real<lower=0> sigma_gamma;
}
model {
  alpha ~ std_normal();
  beta ~ normal(0, sigma_beta);
  gamma ~ lognormal(0, sigma_gamma);
  mu_beta ~ cauchy(0, 1);
  sigma_beta ~ cauchy(0, 1);
  sigma_gamma ~ normal(0, 0.5);
  y ~ bernoulli_logit(gamma[kk] .* (alpha[jj] - (beta[kk] + mu_beta)));
}
""",
    data={
        "J": 5,
        "K": 3,
        "N": 14,
        "jj": [1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 4, 5, 5, 5],
        "kk": [1, 2, 3, 1, 2, 3, 1, 3, 1, 2, 3, 1, 2, 3],
        "y": [1, 1, 0, 1, 0, 0, 1, 1, 0, 0, 0, 1, 1, 1],
    },
    simulate=irt_2pl,
)


def stochastic_volatility(data, rng):
    mu, phi, sigma = rng.normal(), rng.uniform(-1, 1), abs(rng.normal(0, 0.5))
    h = [rng.normal(mu, sigma / np.sqrt(1 - phi**2))]
    for _ in range(1, data.T):
        h.append(rng.normal(mu + phi * (h[-1] - mu), sigma))
    return {"y": rng.normal(0, np.exp(np.array(h) / 2))}


PROGRAMS["stochastic_volatility"] = FieldProgram(
    stan="""
data {
  int<lower=0> T;
  vector[T] y;
}
parameters {
  real mu;
  real<lower=-1, upper=1> phi;
  real<lower=0> sigma;
  vector[T] h_std;
}
transformed parameters {
  vector[T] h = h_std * sigma;
  h[1] /= sqrt(1 - square(phi));
  h += mu;
  for (t in 2:T) {
    h[t] += phi * (h[t - 1] - mu);
  }
}
model {
  phi ~ uniform(-1, 1);
  sigma ~ normal(0, 0.5);
  mu ~ normal(0, 1);
  h_std ~ std_normal();
  y ~ normal(0, exp(h / 2));
}
""",
    data={"T": 10, "y": [0.3, -0.5, 0.2, 1.4, -2.1, 1.7, -0.6, 0.4, -0.1, 0.3]},
    simulate=stochastic_volatility,
)


def sliced_missing(data, rng):
    sigma = rng.gamma(2, 1 / 2)
    steps = rng.normal(0, sigma, data.N_obs + data.N_mis)
    steps[0] = rng.normal(0, 5)
    return {"y_obs": np.cumsum(steps)[data.ii_obs - 1]}


PROGRAMS["sliced_missing"] = FieldProgram(
    stan="""
data {
  int<lower=0> N_obs;
  int<lower=0> N_mis;
  array[N_obs] int<lower=1, upper=N_obs + N_mis> ii_obs;
  array[N_mis] int<lower=1, upper=N_obs + N_mis> ii_mis;
  array[N_obs] real y_obs;
}
transformed data {
  int<lower=0> N = N_obs + N_mis;
}
parameters {
  array[N_mis] real y_mis;
  real<lower=0> sigma;
}
transformed parameters {
  array[N] real y;
  y[ii_obs] = y_obs;
  y[ii_mis] = y_mis;
}
model {
  sigma ~ gamma(2, 2);
  y[1] ~ normal(0, 5);
  y[2:N] ~ normal(y[1:(N - 1)], sigma);
}
""",
    data={
        "N_obs": 8,
        "N_mis": 3,
        "ii_obs": [1, 2, 4, 5, 6, 9, 10, 11],
        "ii_mis": [3, 7, 8],
        "y_obs": [1.2, 1.9, 2.4, 1.6, 2.2, 3.8, 3.1, 3.5],
    },
    simulate=sliced_missing,
)


def truncated_normal(data, rng):
    mu, sigma = rng.normal(2, 1), rng.lognormal(0, 0.5)
    upper = (data.U - mu) / sigma
    return {"y": stats.truncnorm.rvs(-np.inf, upper, mu, sigma, data.N, random_state=rng)}


PROGRAMS["truncated_normal"] = FieldProgram(
    stan="""
data {
  int<lower=0> N;
  real U;
  array[N] real<upper=U> y;
}
parameters {
  real mu;
  real<lower=0> sigma;
}
model {
  mu ~ normal(2, 1);
  sigma ~ lognormal(0, 0.5);
  for (n in 1:N) {
    y[n] ~ normal(mu, sigma) T[ , U];
  }
}
""",
    data={"N": 8, "U": 3.0, "y": [2.1, 0.8, 2.9, 1.7, 2.5, 1.2, 2.7, 1.9]},
    simulate=truncated_normal,
)


def censored_normal(data, rng):
    y = rng.normal(rng.normal(2, 2), rng.exponential(), data.N_obs + data.N_cens)
    return {"N_obs": np.sum(y <= data.U), "N_cens": np.sum(y > data.U), "y_obs": y[y <= data.U]}


PROGRAMS["censored_normal"] = FieldProgram(
    stan="""
data {
  int<lower=0> N_obs;
  int<lower=0> N_cens;
  array[N_obs] real y_obs;
  real<lower=max(y_obs)> U;
}
parameters {
  real mu;
  real<lower=0> sigma;
}
model {
  mu ~ normal(2, 2);
  sigma ~ exponential(1);
  y_obs ~ normal(mu, sigma);
  target += N_cens * normal_lccdf(U | mu, sigma);
}
""",
    data={"N_obs": 7, "N_cens": 3, "y_obs": [1.4, 2.6, 0.9, 2.2, 2.8, 1.8, 2.4], "U": 3.0},
    simulate=censored_normal,
)


def zero_inflated_poisson(data, rng):
    theta, rate = rng.uniform(), rng.gamma(2, 1 / 0.5)
    return {"y": np.where(rng.random(data.N) < theta, 0, rng.poisson(rate, data.N))}


PROGRAMS["zero_inflated_poisson"] = FieldProgram(
    stan="""
data {
  int<lower=0> N;
  array[N] int<lower=0> y;
}
parameters {
  real<lower=0, upper=1> theta;
  real<lower=0> lambda;
}
model {
  lambda ~ gamma(2, 0.5);
  for (n in 1:N) {
    if (y[n] == 0) {
      target += log_sum_exp(log(theta), log1m(theta) + poisson_lpmf(y[n] | lambda));
    } else {
      target += log1m(theta) + poisson_lpmf(y[n] | lambda);
    }
  }
}
""",
    data={"N": 12, "y": [0, 3, 0, 0, 5, 2, 0, 4, 1, 0, 6, 3]},
    simulate=zero_inflated_poisson,
)


def measurement_error(data, rng):
    x = rng.normal(rng.normal(0, 2), abs(rng.normal(0, 2)), data.N)
    alpha, beta = rng.normal(0, 2, 2)
    sigma = abs(rng.standard_cauchy())
    return {"x_meas": rng.normal(x, data.tau), "y": rng.normal(alpha + beta * x, sigma)}


PROGRAMS["measurement_error"] = FieldProgram(
    stan="""
data {
  int<lower=0> N;
  vector[N] x_meas;
  real<lower=0> tau;
  vector[N] y;
}
parameters {
  vector[N] x;
  real mu_x;
  real<lower=0> sigma_x;
  real alpha;
  real beta;
  real<lower=0> sigma;
}
model {
  mu_x ~ normal(0, 2);
  sigma_x ~ normal(0, 2);
  x ~ normal(mu_x, sigma_x);
  x_meas ~ normal(x, tau);
  y ~ normal(alpha + beta * x, sigma);
  alpha ~ normal(0, 2);
  beta ~ normal(0, 2);
  sigma ~ cauchy(0, 1);
}
""",
    data={
        "N": 8,
        "x_meas": [-1.6, -0.9, -0.2, 0.1, 0.5, 1.0, 1.4, 2.3],
        "tau": 0.4,
        "y": [-0.8, 0.2, -0.1, 1.1, 0.7, 1.9, 1.3, 2.8],
    },
    simulate=measurement_error,
)


def change_point(data, rng):
    early, late = rng.exponential(1 / data.r_e), rng.exponential(1 / data.r_l)
    change = rng.integers(1, data.T + 1)
    return {"D": rng.poisson(np.where(np.arange(1, data.T + 1) < change, early, late))}


PROGRAMS["change_point"] = FieldProgram(
    stan="""
data {
  real<lower=0> r_e;
  real<lower=0> r_l;
  int<lower=1> T;
  array[T] int<lower=0> D;
}
transformed data {
  real log_unif = -log(T);
}
parameters {
  real<lower=0> early;
  real<lower=0> late;
}
transformed parameters {
  vector[T] lp = rep_vector(log_unif, T);
  for (s in 1:T) {
    for (t in 1:T) {
      lp[s] += poisson_lpmf(D[t] | t < s ? early : late);
    }
  }
}
model {
  early ~ exponential(r_e);
  late ~ exponential(r_l);
  target += log_sum_exp(lp);
}
generated quantities {
  int<lower=1, upper=T> change = categorical_logit_rng(lp);
}
""",
    data={"r_e": 0.3, "r_l": 0.5, "T": 10, "D": [4, 6, 3, 5, 4, 1, 0, 2, 1, 0]},
    simulate=change_point,
)


def latent_dirichlet_allocation(data, rng):
    theta, phi = rng.dirichlet(data.alpha, data.M), rng.dirichlet(data.beta, data.K)
    topics = rng.multinomial(1, theta[data.doc - 1]).argmax(axis=1)
    return {"w": 1 + rng.multinomial(1, phi[topics]).argmax(axis=1)}


PROGRAMS["latent_dirichlet_allocation"] = FieldProgram(
    stan="""
data {
  int<lower=2> K;
  int<lower=2> V;
  int<lower=1> M;
  int<lower=1> N;
  array[N] int<lower=1, upper=V> w;
  array[N] int<lower=1, upper=M> doc;
  vector<lower=0>[K] alpha;
  vector<lower=0>[V] beta;
}
parameters {
  array[M] simplex[K] theta;
  array[K] simplex[V] phi;
}
model {
  for (m in 1:M) {
    theta[m] ~ dirichlet(alpha);
  }
  for (k in 1:K) {
    phi[k] ~ dirichlet(beta);
  }
  for (n in 1:N) {
    array[K] real by_topic;
    for (k in 1:K) {
      by_topic[k] = log(theta[doc[n], k]) + log(phi[k, w[n]]);
    }
    target += log_sum_exp(by_topic);
  }
}
""",
    data={
        "K": 2,
        "V": 4,
        "M": 3,
        "N": 14,
        "w": [1, 2, 1, 1, 3, 4, 3, 4, 4, 2, 3, 1, 4, 2],
        "doc": [1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 3],
        "alpha": [1.0, 1.0],
        "beta": [0.8, 0.8, 0.8, 0.8],
    },
    simulate=latent_dirichlet_allocation,
)


def gaussian_process(data, rng):
    rho = 1 / rng.gamma(5, 1 / 5)
    alpha, sigma = np.abs(rng.normal(size=2))
    kernel = alpha**2 * np.exp(-0.5 * (np.subtract.outer(data.x, data.x) / rho) ** 2)
    covariance = kernel + sigma**2 * np.eye(data.N)
    return {"y": rng.multivariate_normal(np.zeros(data.N), covariance)}


PROGRAMS["gaussian_process"] = FieldProgram(
    stan="""
data {
  int<lower=1> N;
  array[N] real x;
  vector[N] y;
}
transformed data {
  vector[N] mu = rep_vector(0, N);
}
parameters {
  real<lower=0> rho;
  real<lower=0> alpha;
  real<lower=0> sigma;
}
model {
  matrix[N, N] L_K;
  matrix[N, N] K = gp_exp_quad_cov(x, alpha, rho);
  for (n in 1:N) {
    K[n, n] += square(sigma);
  }
  L_K = cholesky_decompose(K);
  rho ~ inv_gamma(5, 5);
  alpha ~ std_normal();
  sigma ~ std_normal();
  y ~ multi_normal_cholesky(mu, L_K);
}
""",
    data={
        "N": 8,
        "x": [-2.0, -1.4, -0.7, -0.2, 0.4, 1.1, 1.5, 2.3],
        "y": [-0.8, -1.1, -0.5, -0.3, 0.6, 0.8, 1.2, 0.5],
    },
    simulate=gaussian_process,
)


def damped_oscillator(data, rng):
    theta, sigma, start = abs(rng.normal()), np.abs(rng.normal(0, 0.5, 2)), rng.normal(size=2)
    path = integrate.odeint(
        lambda z, _: (z[1], -z[0] - theta * z[1]), start, np.r_[data.t0, data.ts]
    )
    return {"y": rng.normal(path[1:], sigma)}


PROGRAMS["damped_oscillator"] = FieldProgram(
    stan="""
functions {
  vector oscillator(real t, vector z, real theta) {
    vector[2] dzdt;
    dzdt[1] = z[2];
    dzdt[2] = -z[1] - theta * z[2];
    return dzdt;
  }
}
data {
  int<lower=1> T;
  array[T] vector[2] y;
  real t0;
  array[T] real ts;
}
parameters {
  vector[2] y0;
  vector<lower=0>[2] sigma;
  real<lower=0> theta;
}
model {
  array[T] vector[2] mu = ode_rk45(oscillator, y0, t0, ts, theta);
  sigma ~ normal(0, 0.5);
  theta ~ std_normal();
  y0 ~ std_normal();
  for (t in 1:T) {
    y[t] ~ normal(mu[t], sigma);
  }
}
""",
    data={
        "T": 6,
        "y": [[0.6, -0.8], [-0.3, -0.6], [-0.7, -0.2], [-0.4, 0.5], [0.1, 0.4], [0.5, 0.1]],
        "t0": 0.0,
        "ts": [1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
    },
    simulate=damped_oscillator,
)
