# Evidence from a Python function. Try `biased`, `noisy` or `half_the_data` in place of `exact`.
models: [poisson, negbin]
simulator: poisson.py:simulate
data: {N: 25}
estimator: {method: function, function: poisson.py:exact}
quantities: poisson.py:quantities
simulations: 2000
