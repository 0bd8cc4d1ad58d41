data {
  int N;
  vector[N] y;
}
parameters {
  real<lower=0> mu;
}
model {
  mu ~ normal(0, 1);
  y ~ normal(mu, 1);
}
