# DeepBF on a pair that is hard to tell apart.
models: [normal, mixture]
simulator: mixture.py:simulate
data: {N: 32}
estimator: deepbf
simulations: 2000
