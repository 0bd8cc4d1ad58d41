"""Two processing trees for weapon identification, with parameters for each participant."""

import numpy as np
from scipy.special import expit, gammaln

# Congruent gun, incongruent gun, congruent tool, incongruent tool.
CONGRUENT = np.array([1, 0, 1, 0])
IS_TOOL = np.array([False, False, True, True])


def normal_log_density(values, sd):
    return np.sum(-0.5 * (values / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi)))


def simulate(model, data, rng):
    mu, sigma = rng.normal(size=3), rng.lognormal(np.log(0.4), 0.3, size=3)
    z = rng.normal(size=(data["participants"], 3))
    automatic, control, tool_bias = expit(mu + sigma * z).T[:, :, np.newaxis]
    guess = np.where(IS_TOOL, tool_bias, 1 - tool_bias)
    if model == "dissociation":
        accuracy = control + (1 - control) * (automatic * CONGRUENT + (1 - automatic) * guess)
    else:
        accuracy = automatic * CONGRUENT + (1 - automatic) * (control + (1 - control) * guess)
    trials = data["trials"]
    correct = rng.binomial(trials, accuracy)
    wrong = trials - correct
    orderings = gammaln(trials + 1) - gammaln(correct + 1) - gammaln(wrong + 1)
    log_density = np.sum(orderings + correct * np.log(accuracy) + wrong * np.log1p(-accuracy))
    log_density += normal_log_density(mu, 1) + normal_log_density(z, 1)
    log_density += normal_log_density(np.log(sigma / 0.4), 0.3) - np.log(sigma).sum()
    return {
        "data": {"correct": correct},
        "parameters": {"mu": mu, "sigma": sigma, "z": z},
        "log_density": log_density,
    }
