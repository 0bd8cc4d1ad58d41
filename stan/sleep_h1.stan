// The JZS t-test's alternative: a Cauchy prior on the effect size.
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real delta;
  real<lower=0> sigma2;
}
model {
  target += cauchy_lpdf(delta | 0, inv_sqrt(2));
  target += -log(sigma2);
  target += normal_lpdf(y | delta * sqrt(sigma2), sqrt(sigma2));
}
