# Does survival differ between clutches? This audit passes.
models:
  H0: ../stan/turtles_h0.stan
  H1: ../stan/turtles_h1.stan
simulator: turtles.py:simulate
accept: turtles.py:accept
data: {N: 72, C: 8}
simulations: auto
seed: 1
