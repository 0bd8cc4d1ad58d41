# ABC on the mean alone is calibrated and still wrong. The witness fails it.
models: [geometric, poisson]
simulator: counts.py:simulate
data: {N: 32}
estimator: abc
summaries: counts.py:mean
witness: true
simulations: 500
