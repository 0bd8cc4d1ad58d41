// Strength of radiata pine by density.
data {
  int<lower=0> N;
  vector[N] y;
  vector[N] x;
}
transformed data {
  vector[N] covariate = x - mean(x);
}
#include radiata_model.stan
