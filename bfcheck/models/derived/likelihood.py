"""A likelihood from which outcomes can be drawn, or the reason why they cannot."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from bfcheck.base import limits
from bfcheck.base.arrays import Bools, Data
from bfcheck.base.errors import FatalInputError
from bfcheck.models.derived.doubts import doubts_about, unmeant_draws
from bfcheck.models.derived.mass import TOLERANCE, Mass, confirmed
from bfcheck.models.derived.points import Points, prior_points
from bfcheck.models.derived.reading import Obstacle, Outcomes, Reading
from bfcheck.models.derived.search import Found, search
from bfcheck.models.stan import StanModel
from bfcheck.stan.drawing.sampler import Sample
from bfcheck.stan.language.program import Place

WRITE_OBSERVE = (
    "Draw the outcome yourself in an `observe` hook. `bfcheck init --observe`, with the same "
    "programs and data, writes one to fill in."
)

Methods = Counter[tuple[Place, str, str]]
"""The number of drawn values, by their statement, variable and method."""


class Underivable(FatalInputError):
    """No simulator can be derived from a program."""

    obstacle: Obstacle
    """It is there if the likelihood is the cause."""


@dataclass(frozen=True)
class DerivedLikelihood:
    reading: Reading
    log_masses: tuple[float, ...]
    """At several values of the parameters. There is only one if they are all the same."""
    error: float
    place: Place
    """The statement that is likeliest to be at fault, if the mass is not 1."""
    methods: Methods
    is_drawn: dict[str, Bools]
    """For each outcome, which of its values have a density. The others stay as observed."""
    is_sequential: bool
    positive: frozenset[str] = frozenset()
    """The outcomes that cannot be negative."""

    @property
    def varies(self) -> bool:
        return len(self.log_masses) > 1

    @property
    def spread(self) -> float:
        return max(self.log_masses) - min(self.log_masses)

    def keeps_part_of(self, outcome: str) -> bool:
        """Whether some of its observed values or totals go into every simulation."""
        has_totals = self.reading.complements or any(x.fixes_total for x in self.reading.families)
        return bool(has_totals or not self.is_drawn[outcome].all())


def derive_likelihood(
    model: StanModel, data: Data, outcomes: frozenset[str] | None = None
) -> DerivedLikelihood:
    """Without `outcomes`, they are those that the likelihood describes. Raises `Underivable`."""
    data = model.conform(data)
    readings = first_readings(model, data, outcomes)
    found = search(readings, data, Points(prior_points(model, data)), may_add=not outcomes)
    return derived_from(found, model, data)


def first_readings(model: StanModel, data: Data, outcomes: frozenset[str] | None) -> list[Reading]:
    """Returns one for each set of data that may be the outcomes. Raises `Underivable`."""
    sets = (
        [outcomes] if outcomes else model.factorisation.guessing("likelihood").possible_outcomes()
    )
    if not any(sets):
        place = model.source.place_of_block("model")
        raise refusal(Obstacle("no statement gives a density to data", place))
    if (first := Reading(model.source, sets[0])).factorisation.likelihood.standardises:
        why = "the outcome is centred or scaled by its own values here, not by fixed numbers"
        raise refusal(first.obstacle(why))
    if sum(np.size(data[name]) for name in sets[0]) > limits.DERIVED_VALUES:
        raise refusal(
            first.obstacle(f"the outcome is past the limit of {limits.DERIVED_VALUES:,} values")
        )
    return [Reading(model.source, each) for each in sets]


def derived_from(found: Found, model: StanModel, data: Data) -> DerivedLikelihood:
    """Raises `Underivable`, unless the mass is constant or no correct program could have it."""
    mass = found.mass
    if not mass.is_constant:
        is_sure = len(found.candidates) == 1 or mass.reading.outcomes == model.known.explained
        _refuse_if_in_doubt(mass, next(doubts_about(mass, data), None), is_sure=is_sure)
    if obstacle := next(unmeant_draws(mass, data), None):
        raise refusal(obstacle)
    if (mass := confirmed(mass, model, data)).problem:
        raise refusal(mass.problem)
    return _summary(mass, data)


def refusal(obstacle: Obstacle) -> Underivable:
    why = f"no simulator can be derived: {obstacle.why}"
    error = Underivable(why, *obstacle.place, WRITE_OBSERVE)
    error.obstacle = obstacle
    return error


def _refuse_if_in_doubt(mass: Mass, doubt: Obstacle | None, *, is_sure: bool) -> None:
    if problem := doubt or mass.problem:
        raise refusal(problem)
    if not is_sure:
        why = "bfcheck cannot tell which data this describes. `--outcome` names them"
        raise refusal(mass.reading.obstacle(why))
    if not mass.is_steady:
        why = "the total of an observation's density changes with the earlier observations"
        raise refusal(mass.reading.obstacle(why))


def methods_by_line(reading: Reading, sample: Sample) -> Methods:
    methods = Methods()
    for (at, name, how), count in sample.methods.items():
        methods[reading.likelihood.place_at(at), name, how] += count
    return methods


def _summary(mass: Mass, data: Data) -> DerivedLikelihood:
    first = mass.points[0]
    methods = methods_by_line(mass.reading, first.sample)
    for name in sorted(mass.reading.outcomes - {name for _, name, _ in methods}):
        if np.size(data[name]):
            why = f"with these data, no statement gives `{name}` a density"
            raise refusal(mass.reading.obstacle(why))
    if not methods:
        raise refusal(mass.reading.obstacle("the data hold no observations"))
    masses = mass.values - np.nan_to_num([each.left_out for each in mass.samples])
    if mass.is_constant:
        masses = masses[:1] if abs(masses[0]) > TOLERANCE + mass.error else np.zeros(1)
    outcomes = Outcomes(mass.reading, data)
    trace, drawn = outcomes.trace(first.parameters), first.sample.values
    positive = [
        name
        for name in mass.reading.outcomes
        if all(np.min(each.sample.values[name], initial=0) >= 0 for each in mass.points)
        if not np.isfinite(
            outcomes.tracer.log_density(trace, drawn | {name: -1e-9 - np.sign(drawn[name])})
        )
    ]
    is_drawn = {name: np.zeros(np.shape(data[name]), bool) for name in mass.reading.outcomes}
    for each in (x for block in first.sample.blocks for x in block.unknowns):
        is_drawn[each.name].flat[each.index] = True
    place = min(methods, key=lambda each: each[2] == "directly")[0]
    return DerivedLikelihood(
        mass.reading,
        tuple(masses.tolist()),
        mass.error,
        place,
        methods,
        is_drawn,
        first.sample.is_sequential,
        frozenset(positive),
    )
