# The same audit of R's BayesFactor package. It needs Rscript, BayesFactor and jsonlite.
models:
  H0: ../stan/sleep_h0.stan
  H1: ../stan/sleep_h1.stan
simulator:
  observe: jzs.py:observe
  condition_on: data/first.json
data: {N: 8}     # new observations, after the first two
simulations: 300
estimator:
  method: command
  command: Rscript jzs.R {data}
