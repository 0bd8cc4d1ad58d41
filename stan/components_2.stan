// Two normal components. Swapping their labels gives a second mode.
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  vector[2] means;
  real<lower=0, upper=1> weight;
}
model {
  target += normal_lpdf(means | 0, 3);
  target += beta_lpdf(weight | 5, 5);
  for (n in 1:N)
    target += log_mix(weight, normal_lpdf(y[n] | means[1], 1), normal_lpdf(y[n] | means[2], 1));
}
