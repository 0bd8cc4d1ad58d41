// The JZS t-test's null: no effect, and Jeffreys' improper prior on the variance.
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real<lower=0> sigma2;
}
model {
  target += -log(sigma2);
  target += normal_lpdf(y | 0, sqrt(sigma2));
}
