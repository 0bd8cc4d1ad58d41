def simulate(model, data, rng):
    mu = rng.normal() if model == "H1" else 0.0
    return {"data": {"y": rng.normal(mu, 1, data["N"])}}
