# H1 lacks the factor of 2 of its half-normal prior. This audit fails.
models:
  H0: ../stan/turtles_h0.stan
  H1: ../stan/turtles_h1_bad.stan
simulator: turtles.py:simulate
accept: turtles.py:accept
data: {N: 72, C: 8}
simulations: 200
seed: 1
