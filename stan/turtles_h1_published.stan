// Clutch effects with the prior of Sinharay and Stern (2005): p(sigma2) = (1 + sigma2)^-2.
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
  real<lower=0> sigma2;
  vector[C] z;
}
transformed parameters {
  vector[C] b = sqrt(sigma2) * z;
}
model {
  target += normal_lpdf(alpha | 0, sqrt(10));
  target += normal_lpdf(beta | 0, sqrt(10));
  target += -2 * log1p(sigma2);
  target += std_normal_lpdf(z);
  target += bernoulli_lpmf(y | Phi(alpha + beta * x + b[clutch]));
}
