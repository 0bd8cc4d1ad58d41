# components.yaml with a search for modes. This audit passes.
models:
  one: ../stan/components_1.stan
  two: ../stan/components_2.stan
simulator: components.py:simulate
data: {N: 20}
simulations: 400
estimator: {modes: search}
