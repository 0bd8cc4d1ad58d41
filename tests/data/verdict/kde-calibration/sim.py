def simulate(model, data, rng):
    p = rng.uniform() if model == "H1" else 0.5
    return {"data": {"k": int(rng.binomial(data["n"], p))}}
