def observe(model, data, parameters, rng):
    """The response alone, under the names that brms gives its data and parameters."""
    mean = parameters["b_Intercept"] + parameters["r_1_1"][data["J_1"] - 1]
    if model == "H1":
        mean = mean + data["X"][:, 1:] @ parameters["b"]
    return {"Y": rng.normal(mean, parameters["sigma"])}
