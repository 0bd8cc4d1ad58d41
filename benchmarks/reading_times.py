"""A simulator of the reading-times example, for the first release, which cannot derive one."""

import numpy as np


def simulate(model, data, rng):
    intercept, sigma = rng.normal(6, 0.6), rng.lognormal(-1, 0.3)
    sd, z = np.abs(rng.normal(0, 0.2, 2)), rng.normal(size=(2, data["N_1"]))
    correlation = 2 * rng.beta(2, 2) - 1
    factor = np.array([[1, 0], [correlation, np.sqrt(1 - correlation**2)]])
    parameters = {"Intercept": intercept, "sigma": sigma, "sd_1": sd, "z_1": z, "L_1": factor}
    effects = (sd[:, None] * factor @ z)[:, data["J_1"] - 1]
    mean = intercept + effects[0] * data["Z_1_1"] + effects[1] * data["Z_1_2"]
    if model == "effect":
        parameters["b"] = rng.normal(0, 0.1, 1)
        mean += parameters["b"] * data["X"][:, 1]
    return {"data": {"Y": rng.lognormal(mean, sigma)}, "parameters": parameters}
