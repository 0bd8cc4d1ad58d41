// One normal component.
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real mu;
}
model {
  target += normal_lpdf(mu | 0, 3);
  target += normal_lpdf(y | mu, 1);
}
