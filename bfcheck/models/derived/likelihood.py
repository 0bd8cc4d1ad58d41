"""Finds the reading of a program under which its likelihood is a distribution of the outcomes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from bfcheck.base import limits
from bfcheck.base.arrays import Bools, Data
from bfcheck.base.errors import FatalInputError
from bfcheck.models.derived import alternatives
from bfcheck.models.derived.doubts import doubts_about, unmeant_draws
from bfcheck.models.derived.mass import TOLERANCE, Mass, confirmed, measure
from bfcheck.models.derived.points import posterior_points, prior_points
from bfcheck.models.derived.reading import Obstacle, Outcomes, Reading
from bfcheck.models.stan import StanModel
from bfcheck.stan.drawing.sampler import Sample
from bfcheck.stan.language.program import Place

WRITE_OBSERVE = (
    "Draw the outcome yourself in an `observe` hook. `bfcheck init --observe`, with the same "
    "programs and data, writes one to fill in."
)
NEGLIGIBLE_LOSS = 0.02
"""Bounds that cut off less log mass than this at the posterior only check the input."""

Methods = Counter[tuple[Place, str, str]]
"""The number of drawn values, by their statement, variable and method."""


class Underivable(FatalInputError):
    """No simulator can be derived from a program."""


@dataclass(frozen=True)
class DerivedLikelihood:
    reading: Reading
    log_masses: tuple[float, ...]
    """At several draws from the prior. There is only one if they are all the same."""
    error: float
    place: Place
    """The statement that is likeliest to be at fault, if the mass is not 1."""
    methods: Methods
    is_drawn: dict[str, Bools]
    """For each outcome, which of its values have a density. The others stay as observed."""
    is_sequential: bool
    is_cut: bool = False
    """Whether the mass would be constant but for the outcomes' declared bounds."""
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
    search = _ReadingSearch(data, prior_points(model, data))
    plain = (Reading(model.source, each) for each in sets)
    readings = [x for each in plain for x in alternatives.plain_readings(each, data)]
    mass = search.best(readings, may_add=not outcomes)
    is_cut = is_explained = False
    if not mass.is_one and (free := search.without_bounds(mass)):
        is_cut, mass = True, mass if _bounds_matter(mass, free, model, data) else free
        is_explained = free.is_one
    if not mass.is_constant:
        is_sure = len(set(search.candidates)) == 1 or mass.reading.outcomes == model.known.explained
        doubt = None if is_explained else next(doubts_about(mass, data), None)
        _refuse_if_in_doubt(mass, doubt, is_sure=is_sure)
    if obstacle := next(unmeant_draws(mass, data), None):
        raise refusal(obstacle)
    if (mass := confirmed(mass, model, data)).problem:
        raise refusal(mass.problem)
    return _summary(mass, data, is_cut)


def refusal(obstacle: Obstacle) -> Underivable:
    why = f"no simulator can be derived: {obstacle.why}"
    return Underivable(why, *obstacle.place, WRITE_OBSERVE)


class _ReadingSearch:
    def __init__(self, data: Data, points: Sequence[Data]) -> None:
        self._data, self._points = data, points
        self.candidates: list[frozenset[str]] = []
        """The outcomes over which the likelihood has an integral, if none gives 1."""

    def _measure(self, reading: Reading, *, must_be_one: bool = False) -> Mass:
        return measure(reading, self._data, self._points, must_be_one=must_be_one)

    def best(self, readings: list[Reading], *, may_add: bool) -> Mass:
        """Returns the first reading with mass 1, or else with a constant mass, or the plainest."""
        tried: list[Mass] = []
        for mass in self._masses(readings, may_add):
            if mass.is_one:
                return mass
            tried.append(mass)
        measured = [each for each in tried[: len(readings)] if not each.problem]
        self.candidates = [each.reading.outcomes for each in measured]
        return next((each for each in tried if each.is_constant), (measured or tried)[0])

    def _masses(self, readings: list[Reading], may_add: bool) -> Iterator[Mass]:
        plain = []
        for reading in readings:
            plain.append(self._measure(reading))
            yield plain[-1]
        for mass in plain:
            yield from self._variants(mass)
        for mass in plain if may_add else ():
            for wider in alternatives.with_another_outcome(mass.reading, self._data):
                first = self._measure(wider)
                yield from (x for x in chain([first], self._variants(first)) if x.is_one)

    def _variants(self, mass: Mass) -> Iterator[Mass]:
        reading, data = mass.reading, self._data
        if not mass.problem and not mass.is_steady:
            settings = replace(reading.settings, by_repetition=True)
            yield self._measure(replace(reading, settings=settings))
        yield from map(self._measure, alternatives.with_other_terms(reading))
        listed = list(alternatives.with_listed_values(reading, data))
        yield from (self._measure(each, must_be_one=True) for each in listed)
        if not mass.is_constant and (not mass.problem or mass.may_be_too_large):
            yield from map(self._measure, alternatives.with_natural_range(reading, data))
        may_be_cut = mass.may_be_too_large and not reading.factorisation.likelihood.censored
        for each in [reading, *listed[:1]] if may_be_cut else ():
            for limited in alternatives.with_limits(each, data):
                yield self._measure(limited, must_be_one=True)

    def without_bounds(self, mass: Mass) -> Mass | None:
        """Returns the mass beyond the declared bounds too, if that is what it lacks."""
        declared = mass.reading.factorisation.flow.data
        if not any(declared[name].bounds for name in mass.reading.outcomes):
            return None
        free = self._measure(replace(mass.reading, ignores_bounds=True))
        is_more = not mass.is_constant or (
            free.is_constant and free.values[0] > mass.values[0] + TOLERANCE
        )
        return free if free.is_constant and is_more else None


def _bounds_matter(bounded: Mass, free: Mass, model: StanModel, data: Data) -> bool:
    if any(np.size(data[x]) > 1 and np.ptp(data[x]) == 0 for x in bounded.reading.outcomes):
        return True  # Such values are placeholders.
    at_fit = measure(bounded.reading, data, posterior_points(model, data))
    return bool(at_fit.problem or np.mean(free.values[0] - at_fit.values) > NEGLIGIBLE_LOSS)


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


def _summary(mass: Mass, data: Data, is_cut: bool) -> DerivedLikelihood:
    first = mass.points[0]
    methods = methods_by_line(mass.reading, first.sample)
    for name in sorted(mass.reading.outcomes - {name for _, name, _ in methods}):
        if np.size(data[name]):
            why = f"with these data, no statement gives `{name}` a density"
            raise refusal(mass.reading.obstacle(why))
    if not methods:
        raise refusal(mass.reading.obstacle("the data hold no observations"))
    masses = mass.values - np.nan_to_num([each.sample.left_out for each in mass.points])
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
        is_cut,
        frozenset(positive),
    )
