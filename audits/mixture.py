"""A mixture of two normals against one wider normal."""


def simulate(model, data, rng):
    if model == "normal":
        return {"data": {"y": rng.normal(rng.normal(0, 1), 2.5, data["N"])}}
    means = rng.normal(0, 1.5, size=2)
    return {"data": {"y": rng.normal(means[rng.integers(2, size=data["N"])], 2)}}
