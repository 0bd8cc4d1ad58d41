# For `bfcheck bf`. Sinharay and Stern (2005) give a Bayes factor of 1.273 for H0 over H1.
models:
  H0: ../stan/turtles_h0.stan
  H1: ../stan/turtles_h1_published.stan
data: data/turtles.json
