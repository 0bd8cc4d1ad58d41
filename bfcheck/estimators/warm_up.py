"""A short warm-up that learns the posterior's scales from gradients as well as from draws.

For a normal posterior, sd(draws) / sd(gradients) is the variance, however little of it the draws
have covered (Seyboldt, Carlson and Carpenter, in nutpie). Stan uses the draws alone, and so needs
hundreds of long trajectories.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.stan.engines.sampling import BoundModel, SamplerSettings, Tuning


class _Window(NamedTuple):
    iterations: int
    max_treedepth: int


_FIRST_STAGES = (_Window(20, 4), _Window(25, 5), _Window(30, 5))
_FURTHER_STAGES = (_Window(30, 6), _Window(30, 7), _Window(40, 8), _Window(40, 8))
"""These run only until the chains have settled."""
_STEP_SIZE_ITERATIONS = 30
_FIRST_STEP_SIZE, _BRIEF_WARMUP = 0.1, 19
_STEADY_FACTOR = 4
"""The most by which a variance may change in a stage, once the chains have settled."""
_CHAINS_APART = 100


def warm_up(
    bound: BoundModel, sampler: SamplerSettings, *, is_brief: bool = False
) -> tuple[Floats, Tuning] | None:
    """Returns a start for each chain and a tuning for all, or None if they do not settle."""
    try:
        return _in_stages(bound, sampler, is_brief=is_brief)
    except FitError:  # Stan's own warm-up either gets through, or says why it cannot.
        return None


def _in_stages(
    bound: BoundModel, sampler: SamplerSettings, *, is_brief: bool
) -> tuple[Floats, Tuning] | None:
    settings = replace(sampler, draws=0, keeps_warmup=True, verbose=False)

    def run(stage: _Window) -> tuple[Floats, Floats, SamplerSettings]:
        # In so short a warm-up, the engine adapts the step size and leaves the metric alone.
        own = replace(settings, warmup=stage.iterations, max_treedepth=stage.max_treedepth)
        chains, late = bound.sample(own), slice(stage.iterations // 3, None)
        following = replace(
            settings,
            init=chains.points[:, -1],
            step_size=float(np.exp(np.log([each.step_size for each in chains.tunings]).mean())),
            first_chain=settings.first_chain + _CHAINS_APART,
        )
        return chains.points[:, late], chains.log_density[:, late], following

    further = _FURTHER_STAGES[:1] if is_brief else _FURTHER_STAGES
    for number, stage in enumerate((*_FIRST_STAGES, *further), 1):
        points, values, settings = run(stage)
        before, variances = settings.inverse_metric, _variances(bound, points)
        if variances is None:
            continue
        settings = replace(settings, inverse_metric=variances)
        is_steady = before is not None and np.abs(np.log(variances / before)).max() < np.log(
            _STEADY_FACTOR
        )
        if number >= len(_FIRST_STAGES) and is_steady and _has_arrived(values, variances.size):
            *_, last = run(_Window(_STEP_SIZE_ITERATIONS, stage.max_treedepth + 1))
            assert isinstance(last.init, np.ndarray) and last.step_size
            return last.init, Tuning(last.step_size, variances)
    return None


def tuning_from_draws(bound: BoundModel, draws: Floats, sampler: SamplerSettings) -> Tuning:
    """Takes the scales from posterior draws that are known already, and adapts the step size."""
    low, high = np.quantile(draws, [0.16, 0.84], axis=0)
    first = Tuning(_FIRST_STEP_SIZE, ((high - low) / 2) ** 2 + 1e-300)
    tuned = sampler.tuned(first, draws[-1:], 1, sampler.first_chain + _CHAINS_APART)
    return bound.sample(replace(tuned, warmup=_BRIEF_WARMUP, metric="diag_e")).tunings[0]


def _variances(bound: BoundModel, points: Floats) -> Floats | None:
    """Returns None if the chains stood still, or the density is flat or linear in a coordinate."""
    gradients = bound.gradient(points.reshape(-1, points.shape[2])).reshape(points.shape)
    with np.errstate(all="ignore"):
        found = np.sqrt(points.var(axis=1).mean(axis=0) / gradients.var(axis=1).mean(axis=0))
    return found if (np.isfinite(found) & (found > 0)).all() else None


def _has_arrived(values: Floats, dimension: int) -> bool:
    """Whether the log density varies no more than it does among a posterior's typical draws."""
    return bool(np.ptp(values, axis=1).max() < 8 + 8 * np.sqrt(dimension))
