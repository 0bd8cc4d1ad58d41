"""Programs in the style of posteriordb."""

import numpy as np
from scipy.special import expit

from tests.simulate.derived.field.program import FieldProgram

PROGRAMS = {}


def eight_schools(data, rng):
    theta = rng.normal(rng.normal(0, 5), abs(5 * rng.standard_cauchy()), data.J)
    return {"y": rng.normal(theta, data.sigma)}


PROGRAMS["eight_schools"] = FieldProgram(
    stan="""
data {
  int<lower=0> J;
  array[J] real y;
  array[J] real<lower=0> sigma;
}
parameters {
  vector[J] theta_raw;
  real mu;
  real<lower=0> tau;
}
transformed parameters {
  vector[J] theta = theta_raw * tau + mu;
}
model {
  theta_raw ~ normal(0, 1);
  y ~ normal(theta, sigma);
  mu ~ normal(0, 5);
  tau ~ cauchy(0, 5);
}
""",
    data={
        "J": 8,
        "y": [21.0, 5.0, -6.0, 9.0, 2.0, -2.0, 15.0, 11.0],
        "sigma": [14.0, 9.0, 15.0, 12.0, 10.0, 11.0, 9.0, 17.0],
    },
    simulate=eight_schools,
)


def radon(data, rng):
    sigma_alpha, sigma_y = np.abs(rng.normal(size=2))
    mu_alpha, beta = rng.normal(0, 10, 2)
    alpha = rng.normal(mu_alpha, sigma_alpha, data.J)
    mean = alpha[data.county_idx - 1] + beta * data.floor_measure
    return {"log_radon": rng.normal(mean, sigma_y)}


PROGRAMS["radon"] = FieldProgram(
    stan="""
data {
  int<lower=0> N;
  int<lower=0> J;
  array[N] int<lower=1, upper=J> county_idx;
  vector[N] floor_measure;
  vector[N] log_radon;
}
parameters {
  vector[J] alpha;
  real beta;
  real mu_alpha;
  real<lower=0> sigma_alpha;
  real<lower=0> sigma_y;
}
model {
  vector[N] mu;
  sigma_alpha ~ normal(0, 1);
  sigma_y ~ normal(0, 1);
  mu_alpha ~ normal(0, 10);
  beta ~ normal(0, 10);
  alpha ~ normal(mu_alpha, sigma_alpha);
  for (n in 1:N) {
    mu[n] = alpha[county_idx[n]] + floor_measure[n] * beta;
    target += normal_lpdf(log_radon[n] | mu[n], sigma_y);
  }
}
""",
    data={
        "N": 12,
        "J": 4,
        "county_idx": [1, 1, 1, 2, 2, 2, 2, 2, 3, 4, 4, 4],
        "floor_measure": [1, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0],
        "log_radon": [0.6, 1.1, 1.4, 0.9, 1.3, 0.1, 0.7, 1.6, 2.0, 1.2, 2.3, 1.7],
    },
    simulate=radon,
)

PROGRAMS["kidiq"] = FieldProgram(
    stan="""
data {
  int<lower=0> N;
  vector<lower=0, upper=200>[N] kid_score;
  vector<lower=0, upper=200>[N] mom_iq;
  vector<lower=0, upper=1>[N] mom_hs;
}
transformed data {
  vector[N] inter = mom_hs .* mom_iq;
}
parameters {
  vector[4] beta;
  real<lower=0> sigma;
}
model {
  sigma ~ cauchy(0, 2.5);
  kid_score ~ normal(beta[1] + beta[2] * mom_hs + beta[3] * mom_iq + beta[4] * inter, sigma);
}
""",
    data={
        "N": 10,
        "kid_score": [72.0, 95.0, 88.0, 61.0, 104.0, 83.0, 110.0, 77.0, 92.0, 69.0],
        "mom_iq": [91.0, 108.0, 99.0, 82.0, 121.0, 104.0, 115.0, 88.0, 96.0, 94.0],
        "mom_hs": [0, 1, 1, 0, 1, 0, 1, 1, 1, 0],
    },
    simulate=None,  # Flat prior on the coefficients.
    is_proper=False,
)


def dogs(data, rng):
    beta = rng.normal(size=3)
    y = np.zeros((data.n_dogs, data.n_trials), dtype=int)
    for t in range(data.n_trials):
        shocks = y.sum(axis=1)
        y[:, t] = rng.binomial(1, expit(beta[0] + beta[1] * (t - shocks) + beta[2] * shocks))
    return {"y": y}


PROGRAMS["dogs"] = FieldProgram(
    stan="""
data {
  int<lower=0> n_dogs;
  int<lower=0> n_trials;
  array[n_dogs, n_trials] int<lower=0, upper=1> y;
}
parameters {
  vector[3] beta;
}
transformed parameters {
  matrix[n_dogs, n_trials] n_avoid;
  matrix[n_dogs, n_trials] n_shock;
  matrix[n_dogs, n_trials] p;
  for (j in 1:n_dogs) {
    n_avoid[j, 1] = 0;
    n_shock[j, 1] = 0;
    for (t in 2:n_trials) {
      n_avoid[j, t] = n_avoid[j, t - 1] + 1 - y[j, t - 1];
      n_shock[j, t] = n_shock[j, t - 1] + y[j, t - 1];
    }
    for (t in 1:n_trials) {
      p[j, t] = beta[1] + beta[2] * n_avoid[j, t] + beta[3] * n_shock[j, t];
    }
  }
}
model {
  beta ~ normal(0, 1);
  for (j in 1:n_dogs) {
    for (t in 1:n_trials) {
      y[j, t] ~ bernoulli_logit(p[j, t]);
    }
  }
}
""",
    data={
        "n_dogs": 3,
        "n_trials": 6,
        "y": [[1, 1, 0, 1, 0, 0], [1, 1, 1, 0, 1, 0], [1, 0, 1, 0, 0, 0]],
    },
    simulate=dogs,
)


def ar_k(data, rng):
    alpha, beta = rng.normal(), rng.normal(0, 0.5, data.K)
    sigma = abs(rng.standard_cauchy())
    y = data.y.astype(float)
    for t in range(data.K, data.T):
        y[t] = rng.normal(alpha + beta @ y[t - data.K : t][::-1], sigma)
    return {"y": y}


PROGRAMS["ar_k"] = FieldProgram(
    stan="""
data {
  int<lower=0> K;
  int<lower=0> T;
  array[T] real y;
}
parameters {
  real alpha;
  array[K] real beta;
  real<lower=0> sigma;
}
model {
  alpha ~ normal(0, 1);
  beta ~ normal(0, 0.5);
  sigma ~ cauchy(0, 1);
  for (t in (K + 1):T) {
    real mu = alpha;
    for (k in 1:K) {
      mu += beta[k] * y[t - k];
    }
    y[t] ~ normal(mu, sigma);
  }
}
""",
    data={"K": 2, "T": 12, "y": [0.7, 0.9, 0.5, 0.1, -0.3, -0.2, 0.4, 0.8, 1.1, 0.6, 0.2, 0.3]},
    simulate=ar_k,
)


def garch(data, rng):
    mu, alpha0 = rng.normal(), abs(rng.normal())
    alpha1, beta1, _ = rng.dirichlet([1, 1, 1])  # The bounds give a flat prior on the triangle.
    y, variance = np.empty(data.T), data.sigma1**2
    for t in range(data.T):
        y[t] = rng.normal(mu, np.sqrt(variance))
        variance = alpha0 + alpha1 * (y[t] - mu) ** 2 + beta1 * variance
    return {"y": y}


PROGRAMS["garch"] = FieldProgram(
    stan="""
data {
  int<lower=0> T;
  array[T] real y;
  real<lower=0> sigma1;
}
parameters {
  real mu;
  real<lower=0> alpha0;
  real<lower=0, upper=1> alpha1;
  real<lower=0, upper=(1 - alpha1)> beta1;
}
model {
  array[T] real sigma;
  sigma[1] = sigma1;
  for (t in 2:T) {
    sigma[t] = sqrt(alpha0 + alpha1 * square(y[t - 1] - mu) + beta1 * square(sigma[t - 1]));
  }
  mu ~ normal(0, 1);
  alpha0 ~ normal(0, 1);
  y ~ normal(mu, sigma);
}
""",
    data={"T": 10, "y": [0.4, -0.2, 1.3, -1.8, 2.2, -0.9, 0.5, 0.1, -0.4, 0.7], "sigma1": 0.5},
    simulate=garch,
)


def seeds(data, rng):
    alpha = rng.normal(size=4)
    b = rng.normal(0, rng.gamma(3, 1 / 0.5) ** -0.5, data.I)
    eta = alpha[0] + alpha[1] * data.x1 + alpha[2] * data.x2 + alpha[3] * data.x1 * data.x2
    return {"n": rng.binomial(data.N, expit(eta + b))}


PROGRAMS["seeds"] = FieldProgram(
    stan="""
data {
  int<lower=0> I;
  array[I] int<lower=0> n;
  array[I] int<lower=0> N;
  vector[I] x1;
  vector[I] x2;
}
transformed data {
  vector[I] x1x2 = x1 .* x2;
}
parameters {
  real alpha0;
  real alpha1;
  real alpha2;
  real alpha12;
  real<lower=0> tau;
  vector[I] b;
}
transformed parameters {
  real<lower=0> sigma = 1.0 / sqrt(tau);
}
model {
  alpha0 ~ normal(0, 1);
  alpha1 ~ normal(0, 1);
  alpha2 ~ normal(0, 1);
  alpha12 ~ normal(0, 1);
  tau ~ gamma(3, 0.5);
  b ~ normal(0, sigma);
  n ~ binomial_logit(N, alpha0 + alpha1 * x1 + alpha2 * x2 + alpha12 * x1x2 + b);
}
""",
    data={
        "I": 8,
        "n": [12, 20, 31, 9, 7, 11, 14, 4],
        "N": [35, 52, 44, 13, 19, 30, 27, 9],
        "x1": [0, 0, 0, 0, 1, 1, 1, 1],
        "x2": [0, 0, 1, 1, 0, 0, 1, 1],
    },
    simulate=seeds,
)


def rats(data, rng):
    alpha = rng.normal(rng.normal(240, 50), rng.uniform(0, 40), data.N)
    beta = rng.normal(rng.normal(5, 3), rng.uniform(0, 2), data.N)
    i = data.rat - 1
    return {"y": rng.normal(alpha[i] + beta[i] * (data.x - data.xbar), rng.uniform(0, 20))}


PROGRAMS["rats"] = FieldProgram(
    stan="""
data {
  int<lower=0> N;
  int<lower=0> Npts;
  array[Npts] int<lower=0> rat;
  array[Npts] real x;
  array[Npts] real y;
  real xbar;
}
parameters {
  array[N] real alpha;
  array[N] real beta;
  real mu_alpha;
  real mu_beta;
  real<lower=0, upper=20> sigma_y;
  real<lower=0, upper=40> sigma_alpha;
  real<lower=0, upper=2> sigma_beta;
}
model {
  mu_alpha ~ normal(240, 50);
  mu_beta ~ normal(5, 3);
  alpha ~ normal(mu_alpha, sigma_alpha);
  beta ~ normal(mu_beta, sigma_beta);
  for (n in 1:Npts) {
    int irat = rat[n];
    y[n] ~ normal(alpha[irat] + beta[irat] * (x[n] - xbar), sigma_y);
  }
}
generated quantities {
  real alpha0 = mu_alpha - xbar * mu_beta;
}
""",
    data={
        "N": 4,
        "Npts": 12,
        "rat": [1, 2, 3, 4, 1, 2, 3, 4, 1, 2, 3, 4],
        "x": [8.0, 8.0, 8.0, 8.0, 22.0, 22.0, 22.0, 22.0, 36.0, 36.0, 36.0, 36.0],
        "y": [148.0, 161.0, 139.0, 155.0, 241.0, 262.0, 228.0, 249.0, 318.0, 351.0, 301.0, 334.0],
        "xbar": 22.0,
    },
    simulate=rats,
)


def capture_recapture(data, rng):
    present = rng.random((data.M, 1)) < rng.uniform()
    return {"y": rng.binomial(1, present * rng.uniform(size=data.T))}


PROGRAMS["capture_recapture"] = FieldProgram(
    stan="""
data {
  int<lower=0> M;
  int<lower=0> T;
  array[M, T] int<lower=0, upper=1> y;
}
transformed data {
  array[M] int<lower=0> s;
  int<lower=0> C = 0;
  for (i in 1:M) {
    s[i] = sum(y[i]);
    if (s[i] > 0) {
      C += 1;
    }
  }
}
parameters {
  real<lower=0, upper=1> omega;
  vector<lower=0, upper=1>[T] p;
}
model {
  for (i in 1:M) {
    if (s[i] > 0) {
      target += bernoulli_lpmf(1 | omega) + bernoulli_lpmf(y[i] | p);
    } else {
      target += log_sum_exp(bernoulli_lpmf(1 | omega) + bernoulli_lpmf(y[i] | p),
                            bernoulli_lpmf(0 | omega));
    }
  }
}
generated quantities {
  real missed = omega * prod(1 - p);
  int<lower=C> N = C + binomial_rng(M - C, missed / (missed + 1 - omega));
}
""",
    data={
        "M": 7,
        "T": 3,
        "y": [[1, 0, 1], [0, 1, 0], [1, 1, 0], [0, 0, 1], [0, 0, 0], [0, 0, 0], [0, 0, 0]],
    },
    simulate=capture_recapture,
)


def poisson_glmm(data, rng):
    alpha, (beta1, beta2) = rng.uniform(0, 5), rng.uniform(-1, 1, 2)
    eps = rng.normal(0, rng.uniform(0, 1), data.n)
    return {"C": rng.poisson(np.exp(alpha + beta1 * data.year + beta2 * data.year**2 + eps))}


PROGRAMS["poisson_glmm"] = FieldProgram(
    stan="""
data {
  int<lower=0> n;
  array[n] int<lower=0> C;
  vector[n] year;
}
transformed data {
  vector[n] year_squared = year .* year;
}
parameters {
  real<lower=0, upper=5> alpha;
  real<lower=-1, upper=1> beta1;
  real<lower=-1, upper=1> beta2;
  vector[n] eps;
  real<lower=0, upper=1> sigma;
}
transformed parameters {
  vector[n] log_lambda = alpha + beta1 * year + beta2 * year_squared + eps;
}
model {
  alpha ~ uniform(0, 5);
  beta1 ~ uniform(-1, 1);
  beta2 ~ uniform(-1, 1);
  sigma ~ uniform(0, 1);
  C ~ poisson_log(log_lambda);
  eps ~ normal(0, sigma);
}
generated quantities {
  vector[n] lambda = exp(log_lambda);
}
""",
    data={
        "n": 9,
        "C": [14, 11, 19, 17, 26, 31, 29, 47, 58],
        "year": [-1.4, -1.05, -0.7, -0.35, 0.0, 0.35, 0.7, 1.05, 1.4],
    },
    simulate=poisson_glmm,
)


def gaussian_mixture(data, rng):
    mu, sigma = np.sort(rng.normal(0, 2, 2)), np.abs(rng.normal(0, 2, 2))
    component = rng.binomial(1, 1 - rng.beta(5, 5), data.N)
    return {"y": rng.normal(mu[component], sigma[component])}


PROGRAMS["gaussian_mixture"] = FieldProgram(
    stan="""
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  ordered[2] mu;
  array[2] real<lower=0> sigma;
  real<lower=0, upper=1> theta;
}
model {
  sigma ~ normal(0, 2);
  mu ~ normal(0, 2);
  theta ~ beta(5, 5);
  for (n in 1:N) {
    target += log_mix(theta, normal_lpdf(y[n] | mu[1], sigma[1]),
                      normal_lpdf(y[n] | mu[2], sigma[2]));
  }
}
""",
    data={"N": 10, "y": [-2.8, 2.4, -1.9, -3.3, 3.1, -2.2, 1.8, 2.9, -2.6, -1.4]},
    simulate=gaussian_mixture,
)


def hidden_markov(data, rng):
    theta = rng.dirichlet(np.ones(data.K), data.K)
    mu = rng.normal([3, 7], 1)
    while not 0 < mu[0] < mu[1]:
        mu = rng.normal([3, 7], 1)
    states = [rng.integers(data.K)]
    for _ in range(1, data.N):
        states.append(rng.choice(data.K, p=theta[states[-1]]))
    return {"y": rng.normal(mu[states], 1)}


PROGRAMS["hidden_markov"] = FieldProgram(
    stan="""
data {
  int<lower=0> N;
  int<lower=0> K;
  array[N] real y;
}
parameters {
  array[K] simplex[K] theta;
  positive_ordered[K] mu;
}
model {
  array[K] real acc;
  array[N, K] real forward;
  target += normal_lpdf(mu[1] | 3, 1);
  target += normal_lpdf(mu[2] | 7, 1);
  for (k in 1:K) {
    forward[1, k] = normal_lpdf(y[1] | mu[k], 1);
  }
  for (t in 2:N) {
    for (k in 1:K) {
      for (j in 1:K) {
        acc[j] = forward[t - 1, j] + log(theta[j, k]) + normal_lpdf(y[t] | mu[k], 1);
      }
      forward[t, k] = log_sum_exp(acc);
    }
  }
  target += log_sum_exp(forward[N]);
}
""",
    data={"N": 10, "K": 2, "y": [3.4, 2.1, 3.8, 7.5, 6.2, 8.1, 6.9, 2.7, 3.2, 7.3]},
    simulate=hidden_markov,
)


def dugongs(data, rng):
    alpha, beta, rate = rng.normal(2.5, 1), rng.normal(1, 1), rng.uniform(0.5, 1)
    return {"Y": rng.normal(alpha - beta * rate**data.x, rng.gamma(2, 1 / 0.05) ** -0.5)}


PROGRAMS["dugongs"] = FieldProgram(
    stan="""
data {
  int<lower=0> N;
  array[N] real x;
  array[N] real Y;
}
parameters {
  real alpha;
  real beta;
  real<lower=0.5, upper=1> lambda;
  real<lower=0> tau;
}
transformed parameters {
  real sigma = 1 / sqrt(tau);
  real U3 = logit(lambda);
}
model {
  array[N] real m;
  for (i in 1:N) {
    m[i] = alpha - beta * pow(lambda, x[i]);
  }
  Y ~ normal(m, sigma);
  alpha ~ normal(2.5, 1);
  beta ~ normal(1, 1);
  lambda ~ uniform(0.5, 1);
  tau ~ gamma(2, 0.05);
}
""",
    data={
        "N": 9,
        "x": [1.0, 2.0, 3.5, 5.0, 8.0, 11.0, 15.0, 21.0, 30.0],
        "Y": [1.76, 1.93, 2.05, 2.21, 2.3, 2.48, 2.51, 2.66, 2.61],
    },
    simulate=dugongs,
)
