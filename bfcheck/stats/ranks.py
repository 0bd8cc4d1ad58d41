"""The rank of a true value among posterior draws, scaled to be uniform on (0, 1)."""

import numpy as np

from bfcheck.base.arrays import Floats


def uniform_ranks(truth: Floats, draws: Floats, rng: np.random.Generator) -> Floats:
    """Rank each variable's true value among its draws, breaking ties at random.

    `truth` has one value for each variable, and `draws` has shape (draws, variables).
    The result is exactly uniform for any number of exchangeable draws.
    """
    # The same formula on one draw and on many can differ in the last digits.
    margin = 1e-12 * np.abs(np.where(np.isfinite(truth), truth, 0.0))
    below = (draws < truth - margin).sum(axis=0)
    tied = (draws <= truth + margin).sum(axis=0) - below
    return (below + rng.random(truth.size) * (tied + 1)) / (len(draws) + 1)
