# Weapon identification by bridge sampling, with 132 parameters in each model.
models:
  dissociation: ../stan/weapons_dissociation.stan
  stroop: ../stan/weapons_stroop.stan
simulator: weapons.py:simulate
data: {participants: 42, trials: 36}
simulations: auto
