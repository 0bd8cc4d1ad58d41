// Survival of hatchlings by birth weight, with no difference between clutches.
data {
  int<lower=0> N;
  int<lower=1> C;
  vector[N] x;
  array[N] int<lower=0, upper=1> y;
  array[N] int<lower=1, upper=C> clutch;
}
parameters {
  real alpha;
  real beta;
}
model {
  target += normal_lpdf(alpha | 0, sqrt(10));
  target += normal_lpdf(beta | 0, sqrt(10));
  target += bernoulli_lpmf(y | Phi(alpha + beta * x));
}
