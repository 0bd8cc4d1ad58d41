# DeepBF on counts. This audit passes.
models: [geometric, poisson]
simulator: counts.py:simulate
data: {N: 32}
estimator: deepbf
simulations: 2000
