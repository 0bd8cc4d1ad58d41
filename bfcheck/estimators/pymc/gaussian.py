"""The exact mass of a multivariate PyMC density whose logarithm turns out to be quadratic."""

import math
from typing import Any

import numpy as np
import pymc
import pytensor

from bfcheck.base.arrays import Floats

_MOST_CURVATURES = 25_000_000


def gaussian_log_mass(variable: Any, start: Floats) -> float | None:
    """Returns None for any other density. `start` is a value of the variable."""
    # The leading axes hold independent vectors, which are all moved at once.
    width = math.prod(start.shape[start.ndim - variable.owner.op.ndim_supp :])
    rows = np.asarray(start, dtype=float).reshape(-1, width)
    if rows.size * width > _MOST_CURVATURES:
        return None
    value = variable.type()
    try:
        log_density = pymc.logp(variable, value).sum()
        gradient = pytensor.grad(log_density, value)
        compiled = pymc.compile([value], [log_density, gradient], allow_input_downcast=True)
    except (NotImplementedError, pytensor.gradient.NullTypeGradError):
        return None

    def evaluate(point: Floats) -> tuple[float, Floats]:
        height, slope = compiled(point.reshape(start.shape))
        return float(height), slope.reshape(rows.shape)

    with np.errstate(all="ignore"):
        slope = evaluate(rows)[1]
        precision = np.stack([slope - evaluate(rows + step)[1] for step in np.eye(width)], axis=-1)
        try:
            lower = np.linalg.cholesky(precision)
            mode = rows + np.linalg.solve(precision, slope[..., np.newaxis])[..., 0]
            noise = np.random.default_rng(0).normal(size=(*rows.shape, 1))
            elsewhere = mode + np.linalg.solve(lower.swapaxes(1, 2), noise)[..., 0]
        except np.linalg.LinAlgError:
            return None
        peak = evaluate(mode)[0]
        if not abs(peak - evaluate(elsewhere)[0] - np.sum(noise**2) / 2) < 1e-4:
            return None
    log_scales = -np.log(np.diagonal(lower, axis1=1, axis2=2))
    return peak + float(np.sum(log_scales + math.log(2 * math.pi) / 2))
