models:            # the first is the denominator of the Bayes factor
  "null":
    stan: "null.stan"
    data: "null.json"
    brms_info: "null.brms.json"
  "effect":
    stan: "effect.stan"
    data: "effect.json"
    brms_info: "effect.brms.json"
simulator: derived # from the programs' own priors and likelihoods
constants: full    # with those that `~` drops, as in `bfcheck bf`
simulations: auto  # until the verdict is pass or fail
seed: 1
