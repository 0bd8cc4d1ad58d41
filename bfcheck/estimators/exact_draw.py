"""Runs the chain of the exact-draw check, once a fit is finished.

The parameters that generated a data set are an exact draw from its posterior. A chain that starts
there and adapts nothing is stationary from its first draw, in every mode.
"""

import math
from dataclasses import replace

import numpy as np

from bfcheck.arrays import Variables
from bfcheck.errors import FitError, InputError
from bfcheck.estimators.posterior import Posterior
from bfcheck.evidence.exact_draw import compare_with_exact_draws
from bfcheck.evidence.mixture_proposal import fit_mixture
from bfcheck.evidence.proposal import fit_proposal
from bfcheck.evidence.ratio import DensityRatio
from bfcheck.models.base import SamplerSettings, Tuning
from bfcheck.records.evidence import ExactDraw

_EFFECTIVE_DRAWS = 35
_SHORTEST, _LONGEST = 120, 1000
_WARMUP = 150
_CHAIN = 1 << 30
"""A number that no chain of a fit has, so that the random numbers are new."""


def check_by_exact_draw(
    posterior: Posterior, truth: Variables, sampler: SamplerSettings, seed: int
) -> ExactDraw | None:
    """Returns None if no chain can start at the true values, as when they round to a bound."""
    bound, chains, estimate = posterior.model, posterior.chains, posterior.evidence.estimate
    if not math.isfinite(estimate):
        return None
    if not chains.points.shape[2]:
        error = estimate - bound.log_density(np.zeros((1, 0)))[0]
        return ExactDraw(from_chain=1, from_proposal=1).of_other_evidence(error)
    rng, sampler = np.random.default_rng([seed, _CHAIN]), replace(sampler, verbose=False)
    # The length comes from the fit. To choose it by the chain itself would bias the result.
    spacing = chains.log_density.size / posterior.effective_size
    length = int(np.clip(_EFFECTIVE_DRAWS * spacing, _SHORTEST, _LONGEST))
    try:
        start = bound.unconstrain(truth)
        if not np.isfinite(start).all():
            return None
        exact = bound.sample(sampler.tuned(_tuning(posterior, sampler), start, length, _CHAIN))
        ratio = posterior.ratio() if posterior.ratio else _fitted_ratio(posterior, rng)
    except (FitError, InputError):
        return None
    found = compare_with_exact_draws(estimate, ratio, exact.points, exact.log_density, rng)
    return found if math.isfinite(found.from_chain + found.from_proposal) else None


def _tuning(posterior: Posterior, sampler: SamplerSettings) -> Tuning:
    """Where NUTS did not make the fit's draws, a chain warms up from one of them."""
    if posterior.chains.tunings:
        return posterior.chains.tunings[0]
    start = posterior.chains.points[:1, -1]
    pilot = replace(sampler, chains=1, warmup=_WARMUP, draws=1, init=start, first_chain=_CHAIN + 1)
    return posterior.model.sample(pilot).tunings[0]


def _fitted_ratio(posterior: Posterior, rng: np.random.Generator) -> DensityRatio:
    """Takes one normal, or a mixture where that leaves much of the density unexplained."""
    points, values = posterior.chains.points, posterior.chains.log_density

    def spread(ratio: DensityRatio) -> float:
        return float(ratio.at(points, values).std())

    normal = DensityRatio(posterior.model.log_density, fit_proposal(points))
    if spread(normal) > 1 and (mixture := fit_mixture(points, rng)):
        return min(normal, replace(normal, proposal=mixture), key=spread)
    return normal
