"""The part of a prior at which the likelihood's densities refuse their arguments.

Stan gives it no density, so it is cut off as by a bound: a Poisson's rate may not be negative.
"""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.base.errors import FitError, InputError
from bfcheck.linting.measured.prior import PriorMeasurement
from bfcheck.linting.measurements.points import random_points
from bfcheck.models.derived.likelihood import first_readings
from bfcheck.models.derived.reading import Outcomes
from bfcheck.models.parameter_source import ParameterSource
from bfcheck.models.stan import StanModel
from bfcheck.stan.drawing.drawn import Failure, Impossible
from bfcheck.stan.engines.sampling import one_by_one
from bfcheck.stan.factors.support import unbounded_scales
from bfcheck.stan.rewrites.editing import bounded_at_zero, without_blocks
from bfcheck.stan.tracing.graph import Untraceable

_SCREENED, _SCALES = 40, (1, 5, 100)
_FIRST_DRAWS, _MOST_DRAWS, _MOST_VALUES = 150, 4000, 40_000
_EXAMINED = 6
"""Of the points with no density, so many are traced for the reason."""
_LEAST_SHARE = 0.01


def without_refused_part(model: StanModel, data: Data, found: PriorMeasurement) -> PriorMeasurement:
    if not (found.mass and model.parameters) or found.improper:
        return found
    share, count = 0.0, 1
    with suppress(InputError, FitError):
        scales = set(unbounded_scales(model.factorisation)) - found.idle_scales
        program = bounded_at_zero(without_blocks(model.source, "generated quantities"), scales)
        share, count = _Refusals(model.rewritten(program), model.conform(data)).in_prior()
    if share < _LEAST_SHARE:
        return found
    share = min(share, 1 - 1 / count)
    error = math.hypot(found.mass.mcse or 0, math.sqrt(share / (1 - share) / count))
    update = {"estimate": found.mass.estimate + math.log1p(-share), "mcse": error}
    return replace(found, mass=found.mass.model_copy(update=update), refused=share)


class _Refusals:
    def __init__(self, model: StanModel, data: Data) -> None:
        self._model, self._data = model, data
        self._whole = model.bind_quickly(model.source, data)

    def in_prior(self) -> tuple[float, int]:
        """Returns their share, and the number of draws that it rests on."""
        model, dimension = self._model, len(self._whole.coordinates())
        points = np.vstack([each * random_points(dimension, _SCREENED) for each in _SCALES])
        points = points[np.isneginf(self._whole.log_density(points))]
        if points.size:
            prior = model.bind_quickly(model.prior().source, self._data)
            points = points[np.isfinite(prior.log_density(points))]
        if not self._invalid_share(points):
            return 0.0, 1
        source = ParameterSource(model.rough_prior(self._data)[0], self._data)
        rng, share, count = np.random.default_rng(0), 0.0, 1
        for wanted in (_FIRST_DRAWS, _MOST_DRAWS):
            count = max(_FIRST_DRAWS, min(wanted, _MOST_VALUES // dimension))
            points = self._whole.unconstrain(source.rough_draws(count, rng))
            points = points[np.isfinite(points).all(axis=1)]
            failing = points[np.isneginf(self._whole.log_density(points))]
            if not (share := self._invalid_share(failing) * len(failing) / max(len(points), 1)):
                break
        return share, count

    def _invalid_share(self, points: Floats) -> float:
        """At the others the density underflows, or these outcomes alone are impossible."""
        if not len(points := points[:_EXAMINED]):
            return 0.0
        outcomes = Outcomes(first_readings(self._model, self._data, None)[0], self._data)
        rng, invalid = np.random.default_rng(0), 0
        for parameters in one_by_one(self._whole.variables(points), len(points)):
            try:
                outcomes.draw(outcomes.trace(parameters), rng, follows_observed=True)
            except Impossible as problem:
                invalid += problem.cause == Failure.INVALID
            except Untraceable:
                break
        return invalid / len(points)
