// Strength of radiata pine by density, adjusted for resin.
data {
  int<lower=0> N;
  vector[N] y;
  vector[N] z;
}
transformed data {
  vector[N] covariate = z - mean(z);
}
#include radiata_model.stan
