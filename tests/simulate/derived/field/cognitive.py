"""Programs in the style of cognitive modelling textbooks and packages."""

import numpy as np
from scipy.special import expit, ndtr

from tests.simulate.derived.field.program import FieldProgram

PROGRAMS = {}


def positive_normal(rng, mean, sd):
    while (value := rng.normal(mean, sd)) <= 0:
        pass
    return value


def subject_probits(rng, n_subjects):
    """Group-level normal effects, mapped to the unit interval."""
    return ndtr(rng.normal(rng.normal(), abs(rng.normal(0, 0.2)), n_subjects))


def signal_detection(data, rng):
    c = rng.normal(rng.normal(0, 0.5), rng.gamma(4, 1 / 1) ** -0.5, data.k)
    d = rng.normal(rng.normal(1, 1), rng.gamma(4, 1 / 1) ** -0.5, data.k)
    return {"h": rng.binomial(data.s, ndtr(d / 2 - c)), "f": rng.binomial(data.n, ndtr(-d / 2 - c))}


PROGRAMS["signal_detection"] = FieldProgram(
    stan="""
data {
  int<lower=1> k;
  array[k] int<lower=0> h;
  array[k] int<lower=0> f;
  int<lower=0> s;
  int<lower=0> n;
}
parameters {
  vector[k] d;
  vector[k] c;
  real muc;
  real mud;
  real<lower=0> lambdac;
  real<lower=0> lambdad;
}
transformed parameters {
  array[k] real<lower=0, upper=1> thetah;
  array[k] real<lower=0, upper=1> thetaf;
  real<lower=0> sigmac = inv_sqrt(lambdac);
  real<lower=0> sigmad = inv_sqrt(lambdad);
  for (i in 1:k) {
    thetah[i] = Phi(d[i] / 2 - c[i]);
    thetaf[i] = Phi(-d[i] / 2 - c[i]);
  }
}
model {
  muc ~ normal(0, 0.5);
  mud ~ normal(1, 1);
  lambdac ~ gamma(4, 1);
  lambdad ~ gamma(4, 1);
  c ~ normal(muc, sigmac);
  d ~ normal(mud, sigmad);
  h ~ binomial(s, thetah);
  f ~ binomial(n, thetaf);
}
""",
    data={"k": 6, "h": [15, 12, 18, 14, 11, 17], "f": [4, 7, 3, 8, 5, 2], "s": 20, "n": 20},
    simulate=signal_detection,
)


def processing_tree(data, rng):
    c, r, u = rng.uniform(), rng.uniform(), rng.beta(2, 2)
    stored = rng.random((data.S, data.n)) < c
    retrieved = rng.random((data.S, data.n)) < r
    singles = rng.binomial(2, u, (data.S, data.n))
    category = np.where(stored, np.where(retrieved, 0, 3), 3 - singles)
    return {"k": np.array([np.bincount(row, minlength=4) for row in category])}


PROGRAMS["processing_tree"] = FieldProgram(
    stan="""
data {
  int<lower=1> S;
  int<lower=1> n;
  array[S, 4] int<lower=0, upper=n> k;
}
parameters {
  real<lower=0, upper=1> c;
  real<lower=0, upper=1> r;
  real<lower=0, upper=1> u;
}
transformed parameters {
  simplex[4] theta;
  theta[1] = c * r;
  theta[2] = (1 - c) * u ^ 2;
  theta[3] = (1 - c) * 2 * u * (1 - u);
  theta[4] = c * (1 - r) + (1 - c) * (1 - u) ^ 2;
}
model {
  u ~ beta(2, 2);
  for (s in 1:S) {
    k[s] ~ multinomial(theta);
  }
}
""",
    data={"S": 4, "n": 20, "k": [[6, 2, 4, 8], [4, 1, 6, 9], [8, 3, 3, 6], [5, 2, 5, 8]]},
    simulate=processing_tree,
)


def delta_rule_bandit(data, rng):
    rate, tau = subject_probits(rng, data.N), 5 * subject_probits(rng, data.N)
    choice = data.choice.copy()
    for i in range(data.N):
        value = np.zeros(2)
        for t in range(data.Tsubj[i]):
            arm = int(rng.random() < expit(tau[i] * (value[1] - value[0])))
            choice[i, t] = arm + 1
            value[arm] += rate[i] * (data.outcome[i, t] - value[arm])
    return {"choice": choice}


PROGRAMS["delta_rule_bandit"] = FieldProgram(
    stan="""
data {
  int<lower=1> N;
  int<lower=1> T;
  array[N] int<lower=1, upper=T> Tsubj;
  array[N, T] int<lower=-1, upper=2> choice;
  array[N, T] real outcome;
}
transformed data {
  vector[2] initV = rep_vector(0.0, 2);
}
parameters {
  vector[2] mu_pr;
  vector<lower=0>[2] sigma;
  vector[N] A_pr;
  vector[N] tau_pr;
}
transformed parameters {
  vector<lower=0, upper=1>[N] A;
  vector<lower=0, upper=5>[N] tau;
  for (i in 1:N) {
    A[i] = Phi(mu_pr[1] + sigma[1] * A_pr[i]);
    tau[i] = Phi(mu_pr[2] + sigma[2] * tau_pr[i]) * 5;
  }
}
model {
  mu_pr ~ normal(0, 1);
  sigma ~ normal(0, 0.2);
  A_pr ~ normal(0, 1);
  tau_pr ~ normal(0, 1);
  for (i in 1:N) {
    vector[2] ev = initV;
    real PE;
    for (t in 1:Tsubj[i]) {
      choice[i, t] ~ categorical_logit(tau[i] * ev);
      PE = outcome[i, t] - ev[choice[i, t]];
      ev[choice[i, t]] += A[i] * PE;
    }
  }
}
generated quantities {
  real mu_A = Phi(mu_pr[1]);
  real mu_tau = Phi(mu_pr[2]) * 5;
}
""",
    data={
        "N": 3,
        "T": 6,
        "Tsubj": [6, 4, 6],
        "choice": [[1, 2, 2, 2, 1, 2], [2, 1, 1, 1, -1, -1], [1, 1, 2, 2, 2, 2]],
        "outcome": [[-1, 1, 1, -1, -1, 1], [-1, 1, 1, -1, 0, 0], [1, -1, 1, 1, -1, 1]],
    },
    simulate=delta_rule_bandit,
)


def hyperbolic_discounting(data, rng):
    k, beta = subject_probits(rng, data.N), 5 * subject_probits(rng, data.N)
    choice = data.choice.copy()
    for i, n in enumerate(data.Tsubj):
        later = data.amount_later[i, :n] / (1 + k[i] * data.delay_later[i, :n])
        choice[i, :n] = rng.binomial(1, expit(beta[i] * (later - data.amount_sooner[i, :n])))
    return {"choice": choice}


PROGRAMS["hyperbolic_discounting"] = FieldProgram(
    stan="""
data {
  int<lower=1> N;
  int<lower=1> T;
  array[N] int<lower=1, upper=T> Tsubj;
  array[N, T] real<lower=0> delay_later;
  array[N, T] real<lower=0> amount_later;
  array[N, T] real<lower=0> amount_sooner;
  array[N, T] int<lower=-1, upper=1> choice;
}
parameters {
  vector[2] mu_pr;
  vector<lower=0>[2] sigma;
  vector[N] k_pr;
  vector[N] beta_pr;
}
transformed parameters {
  vector<lower=0, upper=1>[N] k = Phi(mu_pr[1] + sigma[1] * k_pr);
  vector<lower=0, upper=5>[N] beta = Phi(mu_pr[2] + sigma[2] * beta_pr) * 5;
}
model {
  mu_pr ~ normal(0, 1);
  sigma ~ normal(0, 0.2);
  k_pr ~ normal(0, 1);
  beta_pr ~ normal(0, 1);
  for (i in 1:N) {
    real ev_later;
    for (t in 1:Tsubj[i]) {
      ev_later = amount_later[i, t] / (1 + k[i] * delay_later[i, t]);
      choice[i, t] ~ bernoulli_logit(beta[i] * (ev_later - amount_sooner[i, t]));
    }
  }
}
generated quantities {
  array[N] real log_lik;
  array[N, T] real y_pred = rep_array(-1.0, N, T);
  for (i in 1:N) {
    log_lik[i] = 0;
    for (t in 1:Tsubj[i]) {
      real gap = amount_later[i, t] / (1 + k[i] * delay_later[i, t]) - amount_sooner[i, t];
      log_lik[i] += bernoulli_logit_lpmf(choice[i, t] | beta[i] * gap);
      y_pred[i, t] = bernoulli_rng(inv_logit(beta[i] * gap));
    }
  }
}
""",
    data={
        "N": 3,
        "T": 5,
        "Tsubj": [5, 5, 4],
        "delay_later": [[1, 2, 4, 8, 12], [1, 3, 6, 9, 12], [2, 4, 6, 10, 0]],
        "amount_later": [[2, 2, 3, 3, 4], [1.5, 3, 3, 5, 4], [3, 2, 5, 4, 0]],
        "amount_sooner": [[1, 1, 1, 1, 1], [1, 1, 1, 1, 1], [1, 1, 1, 1, 0]],
        "choice": [[1, 1, 0, 0, 0], [1, 1, 0, 1, 0], [1, 0, 1, 0, -1]],
    },
    simulate=hyperbolic_discounting,
)


def risk_aversion(data, rng):
    rho, aversion, tau = rng.uniform(0, 2), rng.uniform(0, 5), rng.lognormal(0, 0.5)
    risky = 0.5 * (data.gain**rho - aversion * data.loss**rho)
    return {"gamble": rng.binomial(1, expit(tau * (risky - data.cert**rho)))}


PROGRAMS["risk_aversion"] = FieldProgram(
    stan="""
data {
  int<lower=1> T;
  array[T] real<lower=0> gain;
  array[T] real<lower=0> loss;
  array[T] real<lower=0> cert;
  array[T] int<lower=0, upper=1> gamble;
}
parameters {
  real<lower=0, upper=2> rho;
  real<lower=0, upper=5> lambda;
  real<lower=0> tau;
}
model {
  rho ~ uniform(0, 2);
  lambda ~ uniform(0, 5);
  tau ~ lognormal(0, 0.5);
  for (t in 1:T) {
    real evSafe = pow(cert[t], rho);
    real evGamble = 0.5 * (pow(gain[t], rho) - lambda * pow(loss[t], rho));
    real pGamble = inv_logit(tau * (evGamble - evSafe));
    gamble[t] ~ bernoulli(pGamble);
  }
}
""",
    data={
        "T": 10,
        "gain": [2.0, 3.0, 1.5, 2.5, 1.0, 3.0, 2.0, 1.2, 2.8, 1.8],
        "loss": [0.5, 1.0, 1.2, 0.3, 0.8, 0.4, 1.5, 0.2, 0.6, 0.9],
        "cert": [0.2, 0.1, 0.3, 0.8, 0.1, 0.5, 0.2, 0.6, 0.3, 0.4],
        "gamble": [1, 1, 0, 1, 0, 1, 0, 0, 1, 0],
    },
    simulate=risk_aversion,
)


def memory_retention(data, rng):
    alpha, beta = rng.uniform(size=(2, data.ns, 1))
    return {"k": rng.binomial(data.n, np.minimum(1, np.exp(-alpha * data.t) + beta))}


PROGRAMS["memory_retention"] = FieldProgram(
    stan="""
data {
  int ns;
  int nt;
  array[ns, nt] int k;
  array[nt] int t;
  int n;
}
parameters {
  vector<lower=0, upper=1>[ns] alpha;
  vector<lower=0, upper=1>[ns] beta;
}
transformed parameters {
  matrix<lower=0, upper=1>[ns, nt] theta;
  for (i in 1:ns) {
    for (j in 1:nt) {
      theta[i, j] = fmin(1.0, exp(-alpha[i] * t[j]) + beta[i]);
    }
  }
}
model {
  alpha ~ beta(1, 1);
  beta ~ beta(1, 1);
  for (i in 1:ns) {
    for (j in 1:nt) {
      k[i, j] ~ binomial(n, theta[i, j]);
    }
  }
}
""",
    data={
        "ns": 3,
        "nt": 5,
        "k": [[15, 13, 9, 6, 4], [14, 10, 7, 3, 3], [16, 14, 12, 8, 6]],
        "t": [1, 2, 4, 8, 16],
        "n": 16,
    },
    simulate=memory_retention,
)

# Series for the first-passage time of a diffusion between boundaries a unit apart.
TIMES = np.geomspace(1e-4, 10, 1500)
MODES = np.pi * np.arange(1, 201)
DECAY = np.exp(-0.5 * np.outer(TIMES, MODES**2))


def lower_passage_tail(drift, start):
    """The probability of hitting the lower boundary later than each of TIMES."""
    weights = 2 * MODES * np.sin(MODES * start) / (drift**2 + MODES**2)
    return np.exp(-drift * start - drift**2 * TIMES / 2) * (DECAY @ weights)


def drift_diffusion(data, rng):
    alpha, beta, delta = rng.uniform(0.5, 3), rng.beta(5, 5), rng.normal()
    tau = rng.uniform(data.RTbound, data.minRT)
    lower = lower_passage_tail(delta * alpha, beta)
    upper = lower_passage_tail(-delta * alpha, 1 - beta)
    is_upper = rng.random(data.N) < upper[0] / (upper[0] + lower[0])
    u = rng.random(data.N)
    times = [np.interp(u, 1 - tail / tail[0], TIMES) for tail in (upper, lower)]
    return {"choice": 1 + is_upper, "rt": tau + alpha**2 * np.where(is_upper, *times)}


PROGRAMS["drift_diffusion"] = FieldProgram(
    stan="""
data {
  int<lower=1> N;
  array[N] int<lower=1, upper=2> choice;
  array[N] real<lower=0> rt;
  real minRT;
  real RTbound;
}
parameters {
  real<lower=0.5, upper=3> alpha;
  real<lower=0, upper=1> beta;
  real delta;
  real<lower=RTbound, upper=minRT> tau;
}
model {
  beta ~ beta(5, 5);
  delta ~ normal(0, 1);
  for (n in 1:N) {
    if (choice[n] == 2) {
      rt[n] ~ wiener(alpha, tau, beta, delta);
    } else {
      rt[n] ~ wiener(alpha, tau, 1 - beta, -delta);
    }
  }
}
""",
    data={
        "N": 10,
        "choice": [2, 2, 1, 2, 2, 2, 1, 2, 1, 2],
        "rt": [0.52, 0.71, 0.94, 0.43, 1.25, 0.61, 0.58, 0.83, 1.42, 0.49],
        "minRT": 0.43,
        "RTbound": 0.1,
    },
    simulate=drift_diffusion,
)


def lognormal_race(data, rng):
    alpha, beta = rng.normal(6, 0.5, 2), rng.normal(0, 0.3, 2)
    sigma = positive_normal(rng, 0.5, 0.2)
    finish = rng.lognormal(alpha + np.outer(data.c_freq, beta), sigma)
    return {"rt": finish.min(axis=1), "nchoice": 1 + finish.argmin(axis=1)}


PROGRAMS["lognormal_race"] = FieldProgram(
    stan="""
data {
  int<lower=1> N;
  vector[N] c_freq;
  vector<lower=0>[N] rt;
  array[N] int<lower=1, upper=2> nchoice;
}
parameters {
  array[2] real alpha;
  array[2] real beta;
  real<lower=0> sigma;
}
model {
  array[N] real log_lik;
  target += normal_lpdf(alpha | 6, 0.5);
  target += normal_lpdf(beta | 0, 0.3);
  target += normal_lpdf(sigma | 0.5, 0.2) - normal_lccdf(0 | 0.5, 0.2);
  for (n in 1:N) {
    array[2] real mu = {alpha[1] + c_freq[n] * beta[1], alpha[2] + c_freq[n] * beta[2]};
    if (nchoice[n] == 1) {
      log_lik[n] = lognormal_lpdf(rt[n] | mu[1], sigma) + lognormal_lccdf(rt[n] | mu[2], sigma);
    } else {
      log_lik[n] = lognormal_lpdf(rt[n] | mu[2], sigma) + lognormal_lccdf(rt[n] | mu[1], sigma);
    }
  }
  target += sum(log_lik);
}
""",
    data={
        "N": 8,
        "c_freq": [-1.2, -0.8, -0.4, -0.1, 0.2, 0.5, 0.8, 1.0],
        "rt": [512.0, 438.0, 605.0, 371.0, 402.0, 329.0, 466.0, 298.0],
        "nchoice": [2, 1, 2, 1, 1, 1, 2, 1],
    },
    simulate=lognormal_race,
)


def psychometric_lapse(data, rng):
    threshold, slope, lapse = rng.normal(), rng.lognormal(0, 0.5), rng.beta(2, 20)
    p = 0.5 + (0.5 - lapse / 2) * expit(slope * (data.x - threshold))
    return {"r": rng.binomial(data.n, p)}


PROGRAMS["psychometric_lapse"] = FieldProgram(
    stan="""
functions {
  real psychometric(real x, real threshold, real slope, real lapse) {
    return lapse * 0.5 + (1 - lapse) * (0.5 + 0.5 * inv_logit(slope * (x - threshold)));
  }
}
data {
  int<lower=1> nstim;
  vector[nstim] x;
  array[nstim] int<lower=1> n;
  array[nstim] int<lower=0> r;
}
parameters {
  real threshold;
  real<lower=0> slope;
  real<lower=0, upper=1> lapse;
}
model {
  threshold ~ normal(0, 1);
  slope ~ lognormal(0, 0.5);
  lapse ~ beta(2, 20);
  for (j in 1:nstim) {
    r[j] ~ binomial(n[j], psychometric(x[j], threshold, slope, lapse));
  }
}
""",
    data={
        "nstim": 7,
        "x": [-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0],
        "n": [12, 16, 20, 24, 20, 16, 12],
        "r": [6, 9, 12, 18, 17, 15, 12],
    },
    simulate=psychometric_lapse,
)


def latent_guessers(data, rng):
    phi = rng.uniform(0.5, 1)
    return {"k": rng.binomial(data.n, np.where(rng.random(data.p) < 0.5, 0.5, phi))}


PROGRAMS["latent_guessers"] = FieldProgram(
    stan="""
data {
  int<lower=1> p;
  array[p] int<lower=0> k;
  int<lower=1> n;
}
transformed data {
  real psi = 0.5;
}
parameters {
  real<lower=0.5, upper=1> phi;
}
transformed parameters {
  array[p] vector[2] lp_parts;
  for (i in 1:p) {
    lp_parts[i, 1] = log(0.5) + binomial_lpmf(k[i] | n, phi);
    lp_parts[i, 2] = log(0.5) + binomial_lpmf(k[i] | n, psi);
  }
}
model {
  for (i in 1:p) {
    target += log_sum_exp(lp_parts[i]);
  }
}
generated quantities {
  array[p] int<lower=0, upper=1> z;
  for (i in 1:p) {
    vector[2] prob = softmax(lp_parts[i]);
    z[i] = bernoulli_rng(prob[1]);
  }
}
""",
    data={"p": 9, "k": [14, 16, 13, 26, 27, 24, 17, 28, 25], "n": 30},
    simulate=latent_guessers,
)


def generalized_context(data, rng):
    c, w = rng.uniform(0, 5), rng.uniform()
    similarity = np.exp(-c * (w * data.d1 + (1 - w) * data.d2))
    p = similarity[:, data.a == 1].sum(axis=1) / similarity.sum(axis=1)
    return {"y": rng.binomial(data.t, p)}


PROGRAMS["generalized_context"] = FieldProgram(
    stan="""
data {
  int nstim;
  int t;
  array[nstim] int a;
  array[nstim] int y;
  matrix[nstim, nstim] d1;
  matrix[nstim, nstim] d2;
}
transformed data {
  real b = 0.5;
}
parameters {
  real<lower=0, upper=5> c;
  real<lower=0, upper=1> w;
}
transformed parameters {
  vector<lower=0, upper=1>[nstim] r;
  for (i in 1:nstim) {
    vector[nstim] for_a;
    vector[nstim] for_b;
    for (j in 1:nstim) {
      real s = exp(-c * (w * d1[i, j] + (1 - w) * d2[i, j]));
      for_a[j] = b * s * (2 - a[j]);
      for_b[j] = (1 - b) * s * (a[j] - 1);
    }
    r[i] = sum(for_a) / (sum(for_a) + sum(for_b));
  }
}
model {
  w ~ beta(1, 1);
  y ~ binomial(t, r);
}
""",
    data={
        "nstim": 6,
        "t": 20,
        "a": [1, 1, 1, 2, 2, 2],
        "y": [17, 15, 12, 9, 5, 2],
        "d1": [[abs(i - j) / 4 for j in range(6)] for i in range(6)],
        "d2": [[abs(i % 3 - j % 3) / 2 for j in range(6)] for i in range(6)],
    },
    simulate=generalized_context,
)


def reading_times(data, rng):
    alpha, beta, sigma = rng.normal(6, 0.6), rng.normal(0, 0.1), abs(rng.normal(0, 0.5))
    tau = np.abs(rng.normal(0, 0.3, 2))
    rho = 2 * rng.beta(2, 2) - 1  # LKJ(2) in two dimensions.
    u = tau * rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], data.N_subj)
    intercept, slope = u[data.subj - 1].T
    return {"rt": rng.lognormal(alpha + intercept + data.c_cond * (beta + slope), sigma)}


PROGRAMS["reading_times"] = FieldProgram(
    stan="""
data {
  int<lower=1> N;
  vector[N] c_cond;
  vector<lower=0>[N] rt;
  int<lower=1> N_subj;
  array[N] int<lower=1, upper=N_subj> subj;
}
parameters {
  real alpha;
  real beta;
  real<lower=0> sigma;
  vector<lower=0>[2] tau_u;
  matrix[2, N_subj] z_u;
  cholesky_factor_corr[2] L_u;
}
transformed parameters {
  matrix[N_subj, 2] u = (diag_pre_multiply(tau_u, L_u) * z_u)';
}
model {
  target += normal_lpdf(alpha | 6, 0.6);
  target += normal_lpdf(beta | 0, 0.1);
  target += normal_lpdf(sigma | 0, 0.5) - normal_lccdf(0 | 0, 0.5);
  target += normal_lpdf(tau_u | 0, 0.3) - 2 * normal_lccdf(0 | 0, 0.3);
  target += lkj_corr_cholesky_lpdf(L_u | 2);
  target += std_normal_lpdf(to_vector(z_u));
  target += lognormal_lpdf(rt | alpha + u[subj, 1] + c_cond .* (beta + u[subj, 2]), sigma);
}
generated quantities {
  corr_matrix[2] rho_u = L_u * L_u';
}
""",
    data={
        "N": 12,
        "c_cond": [-1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1],
        "rt": [342.0, 410.0, 298.0, 455.0, 520.0, 611.0, 487.0, 560.0, 275.0, 301.0, 330.0, 288.0],
        "N_subj": 3,
        "subj": [1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3],
    },
    simulate=reading_times,
)


def fast_guess(data, rng):
    alpha, beta = rng.normal(6, 0.5), rng.normal(0, 0.3)
    gamma = rng.normal(5.5, 0.5)
    sigma, sigma2 = positive_normal(rng, 0.5, 0.2), positive_normal(rng, 0.5, 0.2)
    p_correct, p_task = rng.beta(18, 2), rng.beta(8, 2)
    on_task = rng.random(data.N) < p_task
    location = np.where(on_task, alpha + beta * data.x, gamma)
    return {
        "rt": rng.lognormal(location, np.where(on_task, sigma, sigma2)),
        "acc": rng.binomial(1, np.where(on_task, p_correct, 0.5)),
    }


PROGRAMS["fast_guess"] = FieldProgram(
    stan="""
data {
  int<lower=1> N;
  vector[N] x;
  vector[N] rt;
  array[N] int acc;
}
parameters {
  real alpha;
  real beta;
  real<lower=0> sigma;
  real gamma;
  real<lower=0> sigma2;
  real<lower=0, upper=1> p_correct;
  real<lower=0, upper=1> p_task;
}
model {
  target += normal_lpdf(alpha | 6, 0.5);
  target += normal_lpdf(beta | 0, 0.3);
  target += normal_lpdf(gamma | 5.5, 0.5);
  target += normal_lpdf(sigma | 0.5, 0.2) - normal_lccdf(0 | 0.5, 0.2);
  target += normal_lpdf(sigma2 | 0.5, 0.2) - normal_lccdf(0 | 0.5, 0.2);
  target += beta_lpdf(p_correct | 18, 2);
  target += beta_lpdf(p_task | 8, 2);
  for (n in 1:N) {
    target += log_sum_exp(log(p_task)
                          + lognormal_lpdf(rt[n] | alpha + x[n] * beta, sigma)
                          + bernoulli_lpmf(acc[n] | p_correct),
                          log1m(p_task)
                          + lognormal_lpdf(rt[n] | gamma, sigma2)
                          + bernoulli_lpmf(acc[n] | 0.5));
  }
}
""",
    data={
        "N": 10,
        "x": [-0.5, 0.5, -0.5, 0.5, -0.5, 0.5, -0.5, 0.5, -0.5, 0.5],
        "rt": [420.0, 560.0, 190.0, 640.0, 385.0, 225.0, 470.0, 515.0, 350.0, 720.0],
        "acc": [1, 1, 0, 1, 1, 1, 1, 0, 1, 1],
    },
    simulate=fast_guess,
)
