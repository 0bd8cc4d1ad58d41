# A mixed model with and without the effect of x, from the programs and data that brms_export.R
# writes. bfcheck recognises brms's code, so it needs no other settings.
models:
  H0: {stan: ../stan/brms_h0.stan, data: data/brms_h0.json}
  H1: {stan: ../stan/brms_h1.stan, data: data/brms_h1.json}
