# The data sets of weapons.yaml, with no likelihood.
models: [dissociation, stroop]
simulator: weapons.py:simulate
data: {participants: 42, trials: 36}
estimator: deepbf
