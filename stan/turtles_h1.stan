// Survival of hatchlings by birth weight, with an effect for each clutch.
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
  real<lower=0> sigma;
  vector[C] z;
}
transformed parameters {
  vector[C] b = sigma * z;
}
model {
  target += normal_lpdf(alpha | 0, sqrt(10));
  target += normal_lpdf(beta | 0, sqrt(10));
  target += normal_lpdf(sigma | 0, 1) + log(2); // half-normal
  target += std_normal_lpdf(z);
  target += bernoulli_lpmf(y | Phi(alpha + beta * x + b[clutch]));
}
