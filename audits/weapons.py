"""Two processing trees for weapon identification, with parameters for each participant."""

import numpy as np
from scipy.special import expit

# Congruent gun, incongruent gun, congruent tool, incongruent tool.
CONGRUENT = np.array([1, 0, 1, 0])
IS_TOOL = np.array([False, False, True, True])


def simulate(model, data, rng):
    mu, sigma = rng.normal(size=3), rng.lognormal(np.log(0.4), 0.3, size=3)
    z = rng.normal(size=(data["participants"], 3))
    automatic, control, tool_bias = expit(mu + sigma * z).T[:, :, np.newaxis]
    guess = np.where(IS_TOOL, tool_bias, 1 - tool_bias)
    if model == "dissociation":
        accuracy = control + (1 - control) * (automatic * CONGRUENT + (1 - automatic) * guess)
    else:
        accuracy = automatic * CONGRUENT + (1 - automatic) * (control + (1 - control) * guess)
    return {
        "data": {"correct": rng.binomial(data["trials"], accuracy)},
        "parameters": {"mu": mu, "sigma": sigma, "z": z},
    }
