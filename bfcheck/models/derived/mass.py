"""Measures a likelihood's integral over its outcomes, at several values of the parameters."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.base.errors import InputError
from bfcheck.models.derived.points import Points
from bfcheck.models.derived.reading import Obstacle, Outcomes, Reading
from bfcheck.models.stan import StanModel
from bfcheck.stan.drawing.drawn import Failure, Impossible
from bfcheck.stan.drawing.floors import without_floors
from bfcheck.stan.drawing.sampler import Sample
from bfcheck.stan.rewrites.outcomes import with_unbounded_data
from bfcheck.stan.tracing.graph import Untraceable

TOLERANCE = 0.002
_AGREEMENT = 0.02
_ROUGH, _ROUGH_FOR_A_BLOCK = 0.01, 2e-6
_MODERATE = 6
"""The last of the prior's points are values near 0."""


class MassAt(NamedTuple):
    parameters: Data
    sample: Sample
    log_density: float
    """Of the drawn outcomes."""
    is_steady: bool
    """Whether other outcomes gave the same mass. Otherwise the draws are not exact."""


@dataclass
class Mass:
    reading: Reading
    points: list[MassAt] = field(default_factory=list)
    """At draws from the prior."""
    fitted: list[Sample] = field(default_factory=list)
    """At draws from the posterior, with each observation given the observed ones before it."""
    problem: Obstacle | None = None
    """Why there are too few points."""
    is_unsettled: bool = False
    """Whether that is a density with no finite total, or none that a computer can hold."""

    @property
    def samples(self) -> list[Sample]:
        return [*(each.sample for each in self.points), *self.fitted]

    @property
    def values(self) -> Floats:
        return np.array([each.log_mass for each in self.samples])

    @property
    def error(self) -> float:
        return 3 * max((each.error for each in self.samples), default=0)

    @property
    def is_independent(self) -> bool:
        return all(each.is_independent for each in self.samples)

    @property
    def is_steady(self) -> bool:
        return not self.problem and all(each.is_steady for each in self.points)

    @property
    def is_constant(self) -> bool:
        left_out = [each.left_out for each in self.samples]
        spreads = (np.ptp(each) for each in (self.values, left_out))
        return self.is_steady and all(each <= TOLERANCE + self.error for each in spreads)

    @property
    def is_one(self) -> bool:
        return self.is_constant and abs(self.values[0]) <= TOLERANCE + self.error

    @property
    def may_be_too_large(self) -> bool:
        """Whether a narrower range of the outcomes could mend it."""
        return self.is_unsettled if self.problem else self.values.max() > TOLERANCE


class _NotOne(Exception):
    pass


def measure(reading: Reading, data: Data, points: Points, *, must_be_one: bool = False) -> Mass:
    """With `must_be_one`, it stops as soon as the mass is seen not to be 1."""
    for place, why, factor in reading.factorisation.doubts:
        if not (factor and factor.is_of_fixed_data):
            return Mass(reading, problem=Obstacle(why, place))
    if not (points.prior or points.fitted):
        return Mass(reading, problem=reading.obstacle("no values of its parameters were found"))
    measuring = _Measuring(Outcomes(reading, data), points.used, must_be_one)
    try:
        fitted = measuring.at_posterior(points.fitted)
        return Mass(reading, measuring.at_prior(points.prior), fitted)
    except _NotOne:
        return Mass(reading, problem=reading.obstacle("its mass is not 1"))
    except Untraceable as problem:
        return Mass(reading, problem=reading.obstacle(problem.why, problem.at))
    except Impossible as problem:
        is_unsettled = problem.cause in (Failure.UNSETTLED, Failure.OVERFLOW)
        obstacle = reading.obstacle(problem.why, problem.at)
        return Mass(reading, problem=obstacle, is_unsettled=is_unsettled)


class _Measuring:
    """Its methods raise `Impossible` if too few of their points give a mass."""

    def __init__(self, outcomes: Outcomes, count: int, must_be_one: bool) -> None:
        self._outcomes, self._count, self._must_be_one = outcomes, count, must_be_one
        self._fewest = (count + 1) // 2
        self._rng = np.random.default_rng(0)

    def _checked(self, sample: Sample) -> Sample:
        if self._must_be_one and abs(sample.log_mass) > TOLERANCE + 3 * sample.error:
            raise _NotOne
        if not np.isfinite(sample.log_mass):
            raise Impossible(Failure.INVALID)
        return sample

    def at_posterior(self, points: Sequence[Data]) -> list[Sample]:
        found, failures = [], 0
        for parameters in points[: self._count]:
            try:
                trace = self._outcomes.trace(parameters)
                sample = self._outcomes.draw(trace, self._rng, measures=True, follows_observed=True)
                found.append(self._checked(sample))
            except Impossible:
                failures += 1
                if 2 * failures >= min(self._count, len(points)):
                    raise
        return found

    def at_prior(self, points: Sequence[Data]) -> list[MassAt]:
        found, unsettled, others = list[MassAt](), list[Impossible](), list[Impossible]()
        patience, pending = self._fewest if self._must_be_one else self._count, list(points)
        while pending and len(found) < self._count:
            try:
                found.append(self._drawn_at(pending.pop(0)))
            except Impossible as problem:
                if problem.cause != Failure.UNSETTLED:
                    others.append(problem)
                    continue
                unsettled.append(problem)
                if not found and len(unsettled) >= patience:
                    # A vague prior may be the cause.
                    has_hope = len(unsettled) < patience + self._fewest
                    pending = pending[-_MODERATE:] if has_hope else []
        if points and len(found) < self._fewest:
            raise [*unsettled, *others, Impossible(Failure.INVALID)][0]
        return found

    def _drawn_at(self, parameters: Data) -> MassAt:
        outcomes, rng = self._outcomes, self._rng
        written = outcomes.as_written(parameters)
        trace = without_floors(written, outcomes.reading.floors)
        again = sample = self._checked(outcomes.draw(trace, rng, measures=True))
        if sample.error > _ROUGH + _ROUGH_FOR_A_BLOCK * len(sample.blocks):
            raise Impossible(Failure.OVERFLOW)  # Only an extreme draw is so hard to integrate.
        if not sample.is_independent:
            again = self._checked(outcomes.draw(trace, rng, measures=True))
        gap = abs(sample.log_mass - again.log_mass)
        is_steady = gap <= TOLERANCE + 3 * (sample.error + again.error)
        density = outcomes.tracer.log_density(written, sample.values)
        return MassAt(parameters, sample, density, is_steady)


def confirmed(mass: Mass, model: StanModel, data: Data) -> Mass:
    """Keeps the points at which Stan gives the drawn outcomes the same density. Most must."""
    program, kept = with_unbounded_data(mass.reading.likelihood), []
    for point in mass.points:
        with suppress(InputError):  # The drawn values may break a constraint of the data.
            bound = model.bind_quickly(program, data | point.sample.values)
            in_stan = bound.log_density_at(point.parameters, jacobian=False)
            if abs(in_stan - point.log_density) <= _AGREEMENT + 1e-8 * abs(point.log_density):
                kept.append(point)
    if 3 * len(kept) < 2 * len(mass.points):
        why = "Stan gives the simulated data another density than bfcheck's reading of it does"
        return Mass(mass.reading, problem=mass.reading.obstacle(why))
    return replace(mass, points=kept)
