import numpy as np
from scipy.stats import norm


def simulate(model, data, rng):
    b = abs(rng.normal(size=2)) if model == "H1" else np.zeros(2)
    y = rng.normal(data["X"] @ b, 1)
    h = model == "H1"
    return {
        "data": {"y": y},
        "parameters": {"b": b} if h else {},
        "log_density": h * norm.logpdf(b).sum() + norm.logpdf(y, data["X"] @ b).sum(),
    }
