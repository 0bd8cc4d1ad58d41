from scipy import stats


def simulate(model, data, rng):
    mu = rng.normal(0, 0.3)
    d = stats.t(3, mu) if model == "H1" else stats.norm(mu)
    y = d.rvs(500, random_state=rng)
    y = y[abs(y) < 4][: data["N"]]  # the study's outlier rule
    return {
        "data": {"y": y},
        "parameters": {"mu": mu},
        "log_density": stats.norm.logpdf(mu, 0, 0.3) + d.logpdf(y).sum(),
    }
