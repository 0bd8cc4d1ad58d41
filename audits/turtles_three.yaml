# Three models with unequal prior probabilities.
models:
  H0: {stan: ../stan/turtles_h0.stan, prior: 0.3}
  H1: {stan: ../stan/turtles_h1.stan, prior: 0.4}
  H2: {stan: ../stan/turtles_h2.stan, prior: 0.3}
simulator: turtles.py:simulate
accept: turtles.py:accept
data: {N: 72, C: 8}
simulations: 600
