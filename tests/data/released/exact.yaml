models: [H0, H1]
simulator: hooks.py:simulate_shift
data: {N: 4}
estimator: {method: function, function: "hooks.py:evidence"}
simulations: 150
