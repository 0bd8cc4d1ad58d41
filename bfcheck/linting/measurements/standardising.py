"""Measures whether a model fits the mean and the spread that it has taken out of its outcome.

Standardising fixes them, so the data cannot tell a model that fits one from a model that does not.
"""

import math
from collections.abc import Callable

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.measurements.markers import likelihood_with
from bfcheck.linting.measurements.outcome_density import VALUES_AT_ONCE, OutcomeDensity, Testbed
from bfcheck.models.stan import StanModel
from bfcheck.stan.engines.sampling import SamplerSettings
from bfcheck.stan.rewrites.editing import without_blocks
from bfcheck.stan.rewrites.skeleton import likelihood_alone

_SAMPLER = SamplerSettings(chains=2, warmup=200, draws=500, max_treedepth=7, init=1.0)


def freedom_of_summaries(model: StanModel, testbed: Testbed) -> dict[str, float]:
    """Returns 1 for a summary that the model fits freely, and 0 for one that it holds fixed.

    That is the posterior SD of the standardised score for shifting or stretching the outcome.
    """
    y = testbed.row
    is_centred = _is_ignored(testbed, y + y.std())
    deviations = y - y.mean() if is_centred else y
    scores: dict[str, Callable[[Floats], Floats]] = {}
    if is_centred:
        scores["mean"] = lambda slopes: slopes
    if _is_ignored(testbed, y + deviations):
        scores["spread"] = lambda slopes: slopes * deviations + 1
    if not scores or not testbed.points.size:
        return dict.fromkeys(scores, 0.0)

    program = without_blocks(model.source, "generated quantities")
    chains = model.bind_quickly(program, testbed.data).sample(_SAMPLER)
    points = chains.points.reshape(-1, testbed.points.shape[1])
    found: dict[str, list[float]] = {name: [] for name in scores}
    for batch in np.array_split(points, math.ceil(len(points) * y.size / VALUES_AT_ONCE)):
        at_batch = Testbed(testbed.bind, testbed.factorisation, testbed.data, batch)
        density = OutcomeDensity(at_batch, likelihood_alone(testbed.factorisation))
        if not density.is_quick:
            return dict.fromkeys(scores, np.nan)
        slopes = density.gradient(y)
        for name, score in scores.items():
            terms = score(slopes)
            found[name] += list(terms.sum(axis=1) / np.linalg.norm(terms, axis=1))
    return {name: float(np.std(each)) for name, each in found.items()}


def _is_ignored(testbed: Testbed, row: Floats) -> bool:
    """Whether these outcomes give the same likelihood, but for a constant."""
    gaps = likelihood_with(testbed, testbed.split(row)) - likelihood_with(testbed, {})
    return bool(np.ptp(gaps) < NEGLIGIBLE / 1000)
