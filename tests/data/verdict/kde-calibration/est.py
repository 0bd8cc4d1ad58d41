from scipy import stats


def evidence(data, rng):  # Savage-Dickey by kernel density of 4,000 posterior draws
    k, n = data["k"], data["n"]
    p = rng.beta(1 + k, 1 + n - k, 4000)
    return {
        "H0": 0.0,
        "H1": float(stats.beta.logpdf(0.5, 1, 1) - stats.gaussian_kde(p).logpdf(0.5)[0]),
    }
