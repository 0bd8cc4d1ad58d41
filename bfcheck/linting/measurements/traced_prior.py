"""A prior's mass from the tracer's draws, each of which brings the mass of the steps to it.

If that is the same for every draw, it is exact. If not, their mean is an importance sampler.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
from scipy.special import logsumexp

from bfcheck.base.arrays import Data
from bfcheck.base.work import OutOfWork, spend
from bfcheck.models.exact_prior import TracedPrior, WeightedDraw
from bfcheck.models.stan import StanModel
from bfcheck.records.evidence import Evidence
from bfcheck.stan.drawing.drawn import Impossible
from bfcheck.stan.language.program import Program
from bfcheck.stan.tracing.execution import Rejected
from bfcheck.stan.tracing.graph import Untraceable

_FEWEST, _DEPENDENT, _CUT, _MOST = 3, 64, 256, 12_000
"""Numbers of draws. Those of a prior with many parameters are fewer."""
_VALUES = 40_000
_TOLERANCE = 1e-4
_TARGET_MCSE = 0.012
_WORK_PER_STEP, _WORK_PER_INTEGRAL = 4, 1000


def traced_mass(
    model: StanModel, prior: Program, data: Data, seed: int, *, is_thorough: bool
) -> Evidence | None:
    """Returns a mass with no error if it is exact. Any other is rough, unless `is_thorough`."""
    with suppress(Untraceable, Rejected, Impossible):
        traced = TracedPrior(
            prior, model.conform(data), lambda: model.bind_quickly(prior, data), for_mass=True
        )
        draws = _counted(traced.weighted_draws(np.random.default_rng(seed)))
        found = list(islice(draws, _FEWEST))
        wanted = _FEWEST if found[0].sample.is_independent else _DEPENDENT
        wanted = _CUT if traced.is_restricted or (is_thorough and wanted > _FEWEST) else wanted
        size = max(len(found[0].sample.blocks), 1)
        found += islice(draws, min(wanted, max(_VALUES // size, 8)) - _FEWEST)
        # Where no draw could be made, as under a negative scale, there may be no mass either.
        if traced.passed_over > len(found) / 100:
            return None
        weights = np.array([each.log_weight for each in found])
        error = max(each.sample.error for each in found)
        if np.isfinite(weights).all() and np.ptp(weights) <= _TOLERANCE + 3 * error:
            return Evidence(estimate=weights.mean(), mcse=error if error > _TOLERANCE else 0)
        with suppress(OutOfWork):
            while is_thorough and len(found) < _MOST and _mean(found)[1] > _TARGET_MCSE:
                found += islice(draws, _CUT)
        estimate, mcse = _mean(found)
        if np.isfinite(estimate) and traced.passed_over <= len(found) / 100:
            return Evidence(estimate=estimate, mcse=mcse)
    return None


def _counted(draws: Iterator[WeightedDraw]) -> Iterator[WeightedDraw]:
    for each in draws:
        integrals = sum(how == "numerically" for _, _, how in each.sample.methods)
        spend(_WORK_PER_STEP * (len(each.sample.blocks) + 25) + _WORK_PER_INTEGRAL * integrals)
        yield each


def _mean(draws: list[WeightedDraw]) -> tuple[float, float]:
    """Returns the log of the mean weight, and its error."""
    weights = np.array([each.log_weight for each in draws])
    if not np.isfinite(estimate := logsumexp(weights) - np.log(len(draws))):
        return estimate, np.inf
    return estimate, float(np.exp(weights - estimate).std() / np.sqrt(len(draws)))
