"""Each purpose and index has its own random stream, so no result depends on which worker ran it."""

import random
import zlib

import numpy as np

from bfcheck.stan.engines.sampling import stan_seed


def stream(seed: int, *path: str | int) -> np.random.Generator:
    key = [zlib.crc32(step.encode()) if isinstance(step, str) else step for step in path]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def hook_stream(seed: int, *path: str | int) -> np.random.Generator:
    """Returns a stream, and seeds the global generators that `scipy.stats.*.rvs` uses in hooks."""
    rng = stream(seed, *path)
    global_seed = rng.integers(2**32, size=2)
    np.random.seed(global_seed)
    random.seed(global_seed.tobytes())
    return rng


def fit_seed(seed: int, model: str, purpose: str | int) -> int:
    """Returns Stan's seed. It depends on the model's name, so audits can share a model's fits."""
    return stan_seed(stream(seed, "fit", model, purpose))
