"""Hatchling survival. H0: by weight. H1: by weight and clutch. H2: by clutch alone."""

import numpy as np
from scipy.special import log_ndtr

COEFFICIENT_SD = np.sqrt(10)


def normal_log_density(values, sd):
    return np.sum(-0.5 * (np.asarray(values) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi)))


def simulate(model, data, rng):
    clutch = np.arange(data["N"]) % data["C"] + 1
    x = rng.normal(0, 1 / 3, data["N"])
    parameters = {"alpha": rng.normal(0, COEFFICIENT_SD)}
    if model != "H2":
        parameters["beta"] = rng.normal(0, COEFFICIENT_SD)
    log_density = normal_log_density(list(parameters.values()), COEFFICIENT_SD)
    predictor = parameters["alpha"] + parameters.get("beta", 0) * x
    if model != "H0":
        sigma, z = abs(rng.normal()), rng.normal(size=data["C"])
        parameters |= {"sigma": sigma, "z": z, "b": sigma * z}
        log_density += np.log(2) + normal_log_density(sigma, 1) + normal_log_density(z, 1)
        predictor += parameters["b"][clutch - 1]
    y = (rng.normal(size=data["N"]) < predictor).astype(int)
    log_density += log_ndtr((2 * y - 1) * predictor).sum()
    return {
        "data": {"x": x, "y": y, "clutch": clutch},
        "parameters": parameters,
        "log_density": log_density,
    }


def accept(data):
    return 0.1 < np.mean(data["y"]) < 0.9
