# For `bfcheck bf`. R's BayesFactor gives 17.26 for H1 and 34.42 for H+.
models:
  H0: ../stan/sleep_h0.stan
  H1: ../stan/sleep_h1.stan
  H+: ../stan/sleep_plus.stan
data: data/sleep.json
