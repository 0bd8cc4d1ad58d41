# One component or two? This audit fails, since plain bridge sampling misses modes.
models:
  one: ../stan/components_1.stan
  two: ../stan/components_2.stan
simulator: components.py:simulate
data: {N: 20}
simulations: 400
