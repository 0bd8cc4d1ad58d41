"""Measures a likelihood's integral over its outcomes, at several values of the parameters."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.base.errors import InputError
from bfcheck.models.derived.reading import Obstacle, Outcomes, Reading
from bfcheck.models.stan import StanModel
from bfcheck.stan.drawing.drawn import Failure, Impossible
from bfcheck.stan.drawing.sampler import Sample
from bfcheck.stan.rewrites.outcomes import with_unbounded_data
from bfcheck.stan.tracing.graph import Untraceable

TOLERANCE = 0.002
_POINTS, _FEWEST = 6, 3
_AGREEMENT = 0.02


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
    problem: Obstacle | None = None
    """Why there are too few points."""
    is_unsettled: bool = False
    """Whether that is a density with no finite total, or none that a computer can hold."""

    @property
    def values(self) -> Floats:
        return np.array([each.sample.log_mass for each in self.points])

    @property
    def error(self) -> float:
        return 3 * max((each.sample.error for each in self.points), default=0)

    @property
    def is_steady(self) -> bool:
        return not self.problem and all(each.is_steady for each in self.points)

    @property
    def is_constant(self) -> bool:
        left_out = [each.sample.left_out for each in self.points]
        spreads = (np.ptp(each) for each in (self.values, left_out))
        return self.is_steady and all(each <= TOLERANCE + self.error for each in spreads)

    @property
    def is_one(self) -> bool:
        return self.is_constant and abs(self.values[0]) <= TOLERANCE + self.error

    @property
    def may_be_too_large(self) -> bool:
        """Whether a narrower range of the outcomes could mend it."""
        return self.is_unsettled if self.problem else self.values.max() > TOLERANCE


def measure(
    reading: Reading, data: Data, points: Sequence[Data], *, must_be_one: bool = False
) -> Mass:
    """With `must_be_one`, it stops as soon as the mass is seen not to be 1."""
    for place, why, factor in reading.factorisation.doubts:
        if not (factor and factor.is_of_fixed_data):
            return Mass(reading, problem=Obstacle(why, place))
    outcomes, rng, mass = Outcomes(reading, data), np.random.default_rng(0), Mass(reading)
    unsettled, others = list[Impossible](), list[Impossible]()
    patience, pending = _FEWEST if must_be_one else _POINTS, list(points)
    while pending and len(mass.points) < _POINTS:
        parameters = pending.pop(0)
        try:
            trace = outcomes.trace(parameters)
            sample = outcomes.draw(trace, rng, measures=True)
            if must_be_one and abs(sample.log_mass) > TOLERANCE + 3 * sample.error:
                return Mass(reading, problem=reading.obstacle("its mass is not 1"))
            again = sample if sample.is_independent else outcomes.draw(trace, rng, measures=True)
            if not np.isfinite(gap := sample.log_mass - again.log_mass):
                raise Impossible(Failure.INVALID)
        except Untraceable as problem:
            return Mass(reading, problem=reading.obstacle(problem.why, problem.at))
        except Impossible as problem:
            if problem.cause != Failure.UNSETTLED:
                others.append(problem)
                continue
            unsettled.append(problem)
            if not mass.points and len(unsettled) >= patience:
                # A vague prior may be the cause, and the last points are moderate ones.
                pending = pending[-_POINTS:] if len(unsettled) < patience + _FEWEST else []
            continue
        is_steady = abs(gap) <= TOLERANCE + 3 * (sample.error + again.error)
        density = outcomes.tracer.log_density(trace, sample.values)
        mass.points.append(MassAt(parameters, sample, density, is_steady))
    if len(mass.points) < _FEWEST:
        first = [*unsettled, *others, Impossible(Failure.INVALID)][0]
        mass.problem = reading.obstacle(first.why, first.at)
        mass.is_unsettled = first.cause in (Failure.UNSETTLED, Failure.OVERFLOW)
    return mass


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
    return Mass(mass.reading, kept)
