// Counts whose variance equals their mean.
data {
  int<lower=0> N;
  array[N] int<lower=0> y;
}
parameters {
  real<lower=0> rate;
}
model {
  rate ~ gamma(20, 2);
  y ~ poisson(rate);
}
