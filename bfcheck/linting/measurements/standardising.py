"""Measures how a model fits the mean and the spread that it has taken out of its outcome.

Standardising fixes them, so the data cannot tell a model that fits one from a model that does not.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.measured.likelihood import Score
from bfcheck.linting.measurements.markers import likelihood_with
from bfcheck.linting.measurements.outcome_density import VALUES_AT_ONCE, OutcomeDensity, Testbed
from bfcheck.models.stan import StanModel
from bfcheck.stan.engines.sampling import SamplerSettings
from bfcheck.stan.rewrites.editing import without_blocks
from bfcheck.stan.rewrites.skeleton import likelihood_alone

_SAMPLER = SamplerSettings(chains=2, warmup=200, draws=500, max_treedepth=7, init=1.0)
_STEP = 0.1
"""About this many standard errors."""
_UNKNOWN = Score(math.nan, math.nan)


def scores_of_summaries(model: StanModel, testbed: Testbed) -> dict[str, Score]:
    y = testbed.row
    is_centred = _is_ignored(testbed, y + y.std())
    deviations = y - y.mean() if is_centred else y
    scores: dict[str, Callable[[OutcomeDensity, float], Floats]] = {}
    if is_centred:
        scores["mean"] = partial(_score_for_shifting, y)
    if _is_ignored(testbed, y + deviations):
        scores["spread"] = partial(_score_for_stretching, y, deviations)
    if not scores or not testbed.points.size:
        return dict.fromkeys(scores, Score(0.0, 0.0))

    program = without_blocks(model.source, "generated quantities")
    chains = model.bind_quickly(program, testbed.data).sample(_SAMPLER)
    points = chains.points.reshape(-1, testbed.points.shape[1])
    step = _STEP / math.sqrt(y.size)
    found: dict[str, list[Floats]] = {name: [] for name in scores}
    for batch in np.array_split(points, math.ceil(len(points) * y.size / VALUES_AT_ONCE)):
        at_batch = Testbed(testbed.bind, testbed.factorisation, testbed.data, batch)
        density = OutcomeDensity(at_batch, likelihood_alone(testbed.factorisation))
        if not density.is_quick:
            return dict.fromkeys(scores, _UNKNOWN)
        for name, score in scores.items():
            found[name].append(np.stack([score(density, -step), score(density, step)]))
    return {name: _standardised(np.hstack(each), step) for name, each in found.items()}


def _score_for_shifting(y: Floats, density: OutcomeDensity, shift: float) -> Floats:
    return np.sum(density.gradient(y + shift * y.std()) * y.std(), axis=1)


def _score_for_stretching(
    y: Floats, deviations: Floats, density: OutcomeDensity, log_factor: float
) -> Floats:
    stretched = deviations * math.exp(log_factor)
    return np.sum(density.gradient(y - deviations + stretched) * stretched + 1, axis=1)


def _standardised(scores: Floats, step: float) -> Score:
    """Takes the scores at each draw, a step below and above the data.

    Their slope gives the information even if the family does not fit, as their squares would not.
    """
    below, above = scores
    information = np.mean(below - above) / (2 * step)
    if not information > 0:
        return _UNKNOWN
    standardised = (below + above) / 2 / math.sqrt(information)
    return Score(float(standardised.mean()), float(standardised.std()))


def _is_ignored(testbed: Testbed, row: Floats) -> bool:
    """Whether these outcomes give the same likelihood, but for a constant."""
    gaps = likelihood_with(testbed, testbed.split(row)) - likelihood_with(testbed, {})
    return bool(np.ptp(gaps) < NEGLIGIBLE / 1000)
