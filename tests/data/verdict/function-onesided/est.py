import numpy as np


def evidence(
    data, rng
):  # BF+0 = BF10 * P(mu > 0 | y) / 0.5, counting 10,000 draws, with add-one smoothing
    y = np.asarray(data["y"])
    v = 1 / (len(y) + 1)
    m = v * y.sum()
    p = ((rng.normal(m, v**0.5, 10000) > 0).sum() + 1) / 10002
    return {"H0": 0.0, "H1": float(m * m / (2 * v) + np.log(v) / 2 + np.log(2 * p))}
