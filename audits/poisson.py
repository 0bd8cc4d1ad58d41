"""Poisson(3) against a negative binomial of mean 3 and size 5. Neither has parameters."""

import numpy as np
from scipy.special import gammaln

MEAN, SIZE = 3, 5
SUCCESS = SIZE / (SIZE + MEAN)


def simulate(model, data, rng):
    if model == "poisson":
        return {"data": {"y": rng.poisson(MEAN, data["N"])}}
    return {"data": {"y": rng.negative_binomial(SIZE, SUCCESS, data["N"])}}


def log_likelihood(model, y):
    if model == "poisson":
        return np.sum(y * np.log(MEAN) - MEAN - gammaln(y + 1))
    arrangements = gammaln(y + SIZE) - gammaln(SIZE) - gammaln(y + 1)
    return np.sum(arrangements + SIZE * np.log(SUCCESS) + y * np.log1p(-SUCCESS))


def quantities(model, data, draws):
    return {"log_lik": log_likelihood(model, data["y"])}


def exact(data, rng):
    return {model: log_likelihood(model, data["y"]) for model in ("poisson", "negbin")}


# Three faults to try in place of `exact`.
def biased(data, rng):
    evidence = exact(data, rng)
    return evidence | {"negbin": evidence["negbin"] + 0.5}


def noisy(data, rng):
    return {model: value + rng.normal() for model, value in exact(data, rng).items()}


def half_the_data(data, rng):
    return exact({"y": data["y"][: data["N"] // 2]}, rng)
