"""Geometric against Poisson counts, with conjugate priors."""

import numpy as np
from scipy.special import betaln, gammaln


def simulate(model, data, rng):
    if model == "geometric":
        return {"data": {"y": rng.geometric(rng.beta(2, 2), data["N"]) - 1}}
    return {"data": {"y": rng.poisson(rng.gamma(4, 1 / 4), data["N"])}}


def evidence(data, rng):
    """The closed form."""
    n, total = len(data["y"]), np.sum(data["y"])
    poisson = 4 * np.log(4) - gammaln(4) + gammaln(4 + total) - (4 + total) * np.log(4 + n)
    return {
        "geometric": betaln(2 + n, 2 + total) - betaln(2, 2),
        "poisson": poisson - gammaln(data["y"] + 1).sum(),
    }


def mean(data):
    """Sufficient within each model, but not for choosing between them."""
    return [np.mean(data["y"])]
