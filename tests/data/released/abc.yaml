models: [H0, H1]
simulator: hooks.py:simulate_shift
summaries: hooks.py:summaries
data: {N: 4}
estimator: {method: abc, simulations: 2000}
