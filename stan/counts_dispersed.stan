// Counts whose variance is several times their mean.
data {
  int<lower=0> N;
  array[N] int<lower=0> y;
}
parameters {
  real<lower=0> rate;
  real<lower=0> shape;
}
model {
  rate ~ gamma(20, 2);
  shape ~ lognormal(0, 0.3);
  y ~ neg_binomial_2(rate, shape);
}
