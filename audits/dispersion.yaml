# The data always tell these models apart, so only exact draws can bound the bias. This audit passes.
models:
  poisson: ../stan/counts_poisson.stan
  dispersed: ../stan/counts_dispersed.stan
data: {N: 100}
constants: full
simulations: auto
