"""The readings of a program to try, where the plainest one does not have mass 1."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.models.derived.reading import Limit, Reading
from bfcheck.stan.drawing.drawn import BINOMIAL_COEFFICIENT, OMITTED_FACTORS, Settings

_MOST_CHOICES = 10


def plain_readings(reading: Reading, data: Data) -> list[Reading]:
    """Returns the reading that the densities suggest, and for angles that on the other circle."""
    flow, outcomes = reading.factorisation.flow, reading.outcomes
    guards = (guard for factor in reading.likelihood_factors for guard in factor.statement.guards)
    tests = (flow.inputs(guard.expression) for guard in guards)
    # Whether a value is missing cannot depend on a parameter.
    is_moving = any(each & outcomes and each & flow.parameters.keys() for each in tests)
    settings = Settings(has_placeholders=not is_moving)
    reading = replace(reading, complements=_complements(reading, data), settings=settings)
    return [replace(reading, limits=each) for each in _circles(reading, data)] or [reading]


def _complements(reading: Reading, data: Data) -> tuple[tuple[str, str], ...]:
    """Finds the `misses` of `hits ~ binomial(hits + misses, p)`."""
    flow, found = reading.factorisation.flow, {}
    for density in reading.factorisation.likelihood.densities:
        own = flow.inputs(density.variate, values_only=True) & reading.outcomes
        if density.trials and len(own) == 1:
            in_total = flow.inputs(density.trials, values_only=True)
            if own < in_total and len(others := in_total - reading.outcomes) == 1:
                found[min(others)] = min(own)
    return tuple(x for x in sorted(found.items()) if np.shape(data[x[0]]) == np.shape(data[x[1]]))


def _circles(reading: Reading, data: Data) -> Iterator[tuple[Limit, ...]]:
    """Yields −π to π and 0 to 2π, where angles have no bounds and their values lie within."""
    flow, densities = reading.factorisation.flow, reading.factorisation.likelihood.densities
    variates = (each.variate for each in densities if each.built_in and each.built_in.is_circular)
    names = flow.inputs(*variates, values_only=True) & reading.outcomes
    angles = sorted(name for name in names if not flow.data[name].bounds)
    for lower, upper in ((-math.pi, math.pi), (0, 2 * math.pi)) if angles else ():
        if all(np.all((lower <= data[name]) & (data[name] <= upper)) for name in angles):
            ends = (("lower", lower), ("upper", upper))
            yield tuple(Limit(name, *end) for name in angles for end in ends)


def other_data(reading: Reading) -> list[str]:
    """Returns the data that the likelihood reads, other than outcomes and sizes."""
    read = {name for factor in reading.likelihood_factors for name in factor.inputs}
    names = read - reading.simulated - reading.factorisation.flow.sizes()
    return [name for name in reading.factorisation.flow.data if name in names]


def has_few_values(values: np.ndarray) -> bool:
    return bool((np.mod(values, 1) == 0).all() and 0 < len(np.unique(values)) <= _MOST_CHOICES)


def with_another_outcome(reading: Reading, data: Data) -> Iterator[Reading]:
    """Some data have no density of their own, as the choice beside a response time has none."""
    shapes = {np.shape(data[name]) for name in reading.outcomes}
    apart = (x.inputs for x in reading.likelihood_factors if not x.inputs & reading.outcomes)
    in_other_terms = set[str]().union(*apart)
    for name in other_data(reading):
        is_choice = np.shape(data[name]) in shapes and has_few_values(data[name])
        if is_choice or name in in_other_terms:
            yield replace(reading, outcomes=reading.outcomes | {name})


def with_listed_values(reading: Reading, data: Data) -> Iterator[Reading]:
    names = [name for name in sorted(reading.outcomes) if has_few_values(data[name])]
    for chosen in dict.fromkeys([*map(frozenset, zip(names)), frozenset(names)]):
        if chosen:
            yield replace(reading, listed=chosen)


def with_other_terms(reading: Reading) -> Iterator[Reading]:
    """Gives the guessed terms to the prior, unless they read other data. Or drops Jacobians."""
    factorisation, guessed = reading.factorisation, reading.guessed
    flow = factorisation.flow
    declared = [*flow.parameters.values(), *(flow.data[name] for name in reading.outcomes)]
    known = flow.inputs(*(x for each in declared for x in each.type_expressions))
    known = known.union(
        flow.parameters, *(factor.inputs for factor in factorisation.having("prior"))
    )
    if guessed and all(x.inputs <= known or not x.inputs & flow.parameters.keys() for x in guessed):
        yield replace(reading, guess="prior")
    if not factorisation.is_hand_written and any(
        map(reading.is_outcome_factor, factorisation.factors)
    ):
        yield replace(reading, ignores_factors=True)


def with_natural_range(reading: Reading, data: Data) -> Iterator[Reading]:
    """A hand-written density of positive values often says neither that, nor all its factors."""
    declared = reading.factorisation.flow.data
    open_below = (name for name in sorted(reading.outcomes) if "lower" not in declared[name].bounds)
    limits = tuple(Limit(x, "lower", 0) for x in open_below if np.min(data[x], initial=0) >= 0)
    positive = replace(reading, limits=limits)
    if limits:
        yield positive
    are_counts = all(declared[name].base == "int" for name in reading.outcomes)
    for factor, (is_for_counts, _) in OMITTED_FACTORS.items():
        if is_for_counts == are_counts and factor != BINOMIAL_COEFFICIENT:
            yield replace(positive, settings=replace(reading.settings, omitted=factor))
