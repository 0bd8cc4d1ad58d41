"""Finds the reading of a program under which its likelihood is a distribution of the outcomes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from bfcheck.base.arrays import Data
from bfcheck.models.derived import alternatives
from bfcheck.models.derived.limits import as_binomial, widened, with_limits
from bfcheck.models.derived.mass import TOLERANCE, Mass, measure
from bfcheck.models.derived.points import Points
from bfcheck.models.derived.reading import Outcomes, Reading
from bfcheck.stan.drawing.drawn import Impossible
from bfcheck.stan.drawing.floors import floors_in
from bfcheck.stan.tracing.graph import Untraceable


class Found(NamedTuple):
    mass: Mass
    """Under the first reading with mass 1, or else with a constant mass, or else the plainest."""
    candidates: set[frozenset[str]]
    """The outcomes over which the likelihood has an integral, if none gives 1."""


def search(readings: Sequence[Reading], data: Data, points: Points, *, may_add: bool) -> Found:
    """With `may_add`, other data may turn out to be outcomes too."""
    searching = _Search(data, points)
    plain = [x for each in readings for x in alternatives.plain_readings(each, data)]
    plain = [x for each in plain for x in searching.with_and_without_floors(each)]
    tried: list[Mass] = []
    for mass in searching.masses(plain, may_add):
        if mass.is_one:
            return Found(mass, set())
        tried.append(mass)
    measured = [each for each in tried[: len(plain)] if not each.problem]
    best = next((each for each in tried if each.is_constant), (measured or tried)[0])
    return Found(searching.beyond_bounds(best) or best, {x.reading.outcomes for x in measured})


class _Search:
    def __init__(self, data: Data, points: Points) -> None:
        self._data, self._points = data, points

    def _measure(self, reading: Reading, *, must_be_one: bool = False) -> Mass:
        return measure(reading, self._data, self._points, must_be_one=must_be_one)

    def with_and_without_floors(self, reading: Reading) -> list[Reading]:
        """A floor is a number that other parameters leave as it is."""
        outcomes, tried = Outcomes(reading, self._data), [*self._points.fitted, *self._points.prior]
        with suppress(Untraceable, Impossible):
            if tried and (floors := floors_in(outcomes.trace(tried[0]))):
                floors &= floors_in(outcomes.trace(tried[1 % len(tried)]))
                if floors:
                    return [replace(reading, floors=frozenset(floors)), reading]
        return [reading]

    def masses(self, readings: list[Reading], may_add: bool) -> Iterator[Mass]:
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
        if not mass.problem and not (mass.is_constant or mass.is_independent):
            settings = replace(reading.settings, by_repetition=True)
            yield self._measure(replace(reading, settings=settings))
        yield from map(self._measure, alternatives.with_other_terms(reading))
        listed = list(alternatives.with_listed_values(reading, data))
        yield from (self._measure(each, must_be_one=True) for each in listed)
        if not mass.is_constant and (not mass.problem or mass.may_be_too_large):
            yield from map(self._measure, alternatives.with_natural_range(reading, data))
        if not mass.is_constant:
            yield from (self._measure(x, must_be_one=True) for x in as_binomial(reading, data))
        for each in [reading, *listed[:1]] if mass.may_be_too_large else ():
            for limited in with_limits(each, data):
                found = self._measure(limited, must_be_one=True)
                if found.is_one and self._needs_its_limits(limited):
                    yield found

    def _needs_its_limits(self, reading: Reading) -> bool:
        """A limit that could as well lie elsewhere is no part of the model. It hides a floor."""
        wider = widened(reading, self._data)
        return not any(self._measure(each, must_be_one=True).is_one for each in wider)

    def beyond_bounds(self, mass: Mass) -> Mass | None:
        """Returns the mass beyond the declared bounds too, if that is what it lacks."""
        declared = mass.reading.factorisation.flow.data
        if not any(declared[name].bounds for name in mass.reading.outcomes):
            return None
        free = self._measure(replace(mass.reading, ignores_bounds=True))
        is_more = not mass.is_constant or (
            free.is_constant and free.values[0] > mass.values[0] + TOLERANCE
        )
        return free if free.is_constant and is_more else None
