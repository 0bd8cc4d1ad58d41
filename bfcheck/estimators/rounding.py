"""Whether vague priors have led the chains to where rounding swamps the density."""

from collections.abc import Collection

import numpy as np

from bfcheck.base.errors import FitError, InputError
from bfcheck.base.text import listed
from bfcheck.estimators.posterior import Posterior
from bfcheck.estimators.starts import Starts

_TRIED_DRAWS, _NUDGE, _JUMP = 40, 1e-9, 0.1
_VAGUE_RATIO = 1e10
"""That of the largest to the smallest sizes in the central 90% of a vague prior."""


def why_swamped(main: Posterior, starts: Starts, parameters: Collection[str]) -> str | None:
    """Rounding makes false peaks, so no search or longer chain would help."""
    fit, chains = main.evidence.diagnostics, main.chains.points
    if not (fit and fit.problems):
        return None
    tried = chains[:, :: max(1, chains.shape[1] // _TRIED_DRAWS)]
    points = np.concatenate(tried)
    here, nudged = (starts.bound.log_density(points * each) for each in (1, 1 + _NUDGE))
    jumps = ~(np.abs(nudged - here) < _JUMP).reshape(tried.shape[:2])
    if jumps.any(axis=1).mean() <= 0.5 or not (vague := _vague(starts, parameters)):
        return None
    return (
        f"the prior of {listed([f'`{name}`' for name in vague])} is so vague that the chains reach "
        "values at which rounding swamps the density, so there is no estimate. Give a narrower "
        "prior, within a few orders of magnitude of the values that are plausible"
    )


def _vague(starts: Starts, parameters: Collection[str]) -> list[str]:
    try:
        draws = starts.bound.variables(starts.prior_draws().points)
    except (FitError, InputError):
        return []
    sizes = {
        x: np.quantile(np.abs(draws[x]), [0.05, 0.95], axis=0) for x in parameters if x in draws
    }
    return [name for name, (low, high) in sizes.items() if np.any(high / _VAGUE_RATIO > low)]
