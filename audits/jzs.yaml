# The JZS t-test has an improper prior, so it is audited by posterior SBC.
models:
  H0: ../stan/sleep_h0.stan
  H1: ../stan/sleep_h1.stan
simulator:
  observe: jzs.py:observe
  condition_on: data/first.json
data: {N: 8}     # new observations, after the first two
simulations: 400
