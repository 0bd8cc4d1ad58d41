// The one-sided JZS alternative: the Cauchy prior on positive effects only.
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real<lower=0> delta;
  real<lower=0> sigma2;
}
model {
  target += cauchy_lpdf(delta | 0, inv_sqrt(2)) + log(2);
  target += -log(sigma2);
  target += normal_lpdf(y | delta * sqrt(sigma2), sqrt(sigma2));
}
