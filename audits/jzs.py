import numpy as np


def observe(model, data, parameters, rng):
    sigma = np.sqrt(parameters["sigma2"])
    return {"y": rng.normal(parameters.get("delta", 0) * sigma, sigma, data["N"])}
