import numpy as np


def simulate(model, data, rng):
    parameters = {"mu": abs(rng.normal())} if model == "H1" else {}
    y = rng.normal(parameters.get("mu", 0), 1, data["N"])
    return {"data": {"y": y}, "parameters": parameters}


def accept(data):
    return data["y"].max() < 3


def simulate_shift(model, data, rng):
    return {"data": {"y": rng.normal(0.5 * (model == "H1"), 1, data["N"])}}


def evidence(data, rng):
    if data["y"][0] > 2.4:
        raise ValueError("too large")
    return {"H0": -np.sum(data["y"] ** 2) / 2, "H1": -np.sum((data["y"] - 0.5) ** 2) / 2}


def summaries(data):
    return [data["y"].mean()]
