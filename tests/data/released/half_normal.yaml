models: {H0: h0.stan, H1: h1.stan}
simulator: hooks.py:simulate
accept: hooks.py:accept
data: {N: 4}
sampler: {chains: 2, warmup: 100, draws: 200}
simulations: 60
