"""One random stream for each purpose and index, so that no result depends on who ran what."""

import random
import zlib

import numpy as np

from bfcheck.simulate.base import stan_seed


def stream(seed: int, *path: str | int) -> np.random.Generator:
    key = [zlib.crc32(step.encode()) if isinstance(step, str) else step for step in path]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def hook_stream(seed: int, *path: str | int) -> np.random.Generator:
    """Also seeds the global generators, which hooks reach through `scipy.stats.*.rvs`."""
    rng = stream(seed, *path)
    global_seed = rng.integers(2**32, size=2)
    np.random.seed(global_seed)
    random.seed(global_seed.tobytes())
    return rng


def fit_seed(seed: int, model: str, purpose: str | int) -> int:
    """For Stan. By the model's name, so that audits which share a model share its fits."""
    return stan_seed(stream(seed, "fit", model, purpose))
