"""One normal component, or a mixture of two."""


def simulate(model, data, rng):
    if model == "one":
        mu = rng.normal(0, 3)
        return {"data": {"y": rng.normal(mu, 1, data["N"])}, "parameters": {"mu": mu}}
    means, weight = rng.normal(0, 3, size=2), rng.beta(5, 5)
    y = rng.normal(rng.choice(means, data["N"], p=[weight, 1 - weight]), 1)
    return {"data": {"y": y}, "parameters": {"means": means, "weight": weight}}
