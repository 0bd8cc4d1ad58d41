# A mixed model with and without the effect of x, as brms_export.R writes them.
models:
  H0: {stan: ../stan/brms_h0.stan, data: data/brms_h0.json, prior_only: {prior_only: 1}}
  H1: {stan: ../stan/brms_h1.stan, data: data/brms_h1.json, prior_only: {prior_only: 1}}
simulator:
  observe: brms.py:observe
