"""A likelihood's mass at draws from the prior, measured by drawing its outcomes in turn.

Each function takes what stand-ins have found, and returns it with whatever that adds.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Bools, Data
from bfcheck.base.errors import InputError
from bfcheck.linting.linted_model import NEGLIGIBLE, LikelihoodMeasurement, MissingMass
from bfcheck.linting.measurements.stand_ins import measure_by_stand_ins
from bfcheck.linting.measurements.untraced_mass import (
    UntracedMass,
    independent_mass,
    quadratic_mass,
)
from bfcheck.models.derived.likelihood import (
    DerivedLikelihood,
    DoubtedMass,
    Underivable,
    derive_likelihood,
)
from bfcheck.models.derived.points import posterior_points
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.rows import row_sizes
from bfcheck.stan.language.data import with_overrides

_LONG, _FIRST_VALUES = 1000, 500
"""Of longer data than this, so many values are tried before the rest."""
_VALUES_AT_LAST = 150
_VALUES_BY_ENGINE = {"real": 24, "int": 8}
"""For an integer, each evaluation builds the model again."""
_NO_TIME = 1e-100
"""A censored time is shrunk by this factor, so that its probability should be 1."""


def add_mass(
    model: StanModel,
    data: Data,
    found: LikelihoodMeasurement,
    others: Sequence[LikelihoodMeasurement],
) -> LikelihoodMeasurement:
    """The other models say which times a hand-written likelihood should take as censored."""
    if found.size > _LONG:
        with suppress(InputError):
            first = derive_likelihood(model, _first_rows(model, data, _FIRST_VALUES / found.size))
            if first.spread > NEGLIGIBLE + first.error:
                return _with_derived(found, first)
            if first.log_masses == (0,) and not first.is_cut and found.is_normalised:
                return found
    try:
        derived = derive_likelihood(model, data)
    except Underivable as refusal:
        if not _is_open(model, found) or _censored_elsewhere(found, others).any():
            return found
        if isinstance(refusal, DoubtedMass):
            return _as_varying(model, data, found)
    else:
        found = _with_derived(found, derived)
        if not _is_open(model, found):
            return found
        if derived.reading.guess == "prior":
            return _as_varying(model, data, found)
    return _with_untraced(model, data, found, quadratic_mass(model, data, found))


def add_mass_of_first_rows(
    model: StanModel,
    data: Data,
    found: LikelihoodMeasurement,
    others: Sequence[LikelihoodMeasurement],
) -> LikelihoodMeasurement:
    """Tries what is too slow for all the rows, if the mass is still unknown."""
    if not _is_open(model, found):
        return found
    is_censored = _censored_elsewhere(found, others)
    are_counts = model.factorisation.flow.data[next(iter(found.values))].base == "int"
    is_traced = is_censored.any() or (found.was_hurried and found.size > _VALUES_AT_LAST)
    most = _VALUES_AT_LAST if is_traced else _VALUES_BY_ENGINE["int" if are_counts else "real"]
    data = _first_rows(model, data, min(1, most / found.size))
    first = measure_by_stand_ins(model, data)
    if not first.counts or first.size > 4 * most:
        return found

    if is_censored.any():
        first = _with_censoring(model, data, first, is_censored[: first.size])
    elif is_traced:
        first = add_mass(model, data, first, ())
    else:
        first = _with_untraced(model, data, first, independent_mass(model, data, first))
    if first.log_mass is None and not first.varies:
        return found
    if count := float(is_censored.sum()):
        found = replace(found.skipping(is_censored), censored=count, censored_above=count)
    found = replace(found, is_partial=first.size < found.size, is_summary=False, guess=first.guess)
    return replace(found, log_mass=first.log_mass, error=first.error, varies=first.varies)


def _first_rows(model: StanModel, data: Data, share: float) -> Data:
    sizes = row_sizes(model.factorisation, model.factorisation.outcomes)
    cut = {size: math.ceil(share * data[size]) for size in sizes if size in data}
    return with_overrides(model.source, data, cut)


def _is_open(model: StanModel, found: LikelihoodMeasurement) -> bool:
    """Whether the mass is unknown, and would be 1 if the program were right."""
    if (
        not found.flat_counts.any()
        or found.log_mass is not None
        or found.varies
        or found.is_weighted
    ):
        return False
    if found.is_summary and found.added is not None:
        return False
    factorisation = model.factorisation.guessing("likelihood")
    skips = not found.flat_counts.all()
    has_placeholders = skips and factorisation.likelihood.branches_on_outcome
    return not has_placeholders and not factorisation.having("unknown")


def _with_derived(
    found: LikelihoodMeasurement, derived: DerivedLikelihood
) -> LikelihoodMeasurement:
    reading, masses = derived.reading, derived.log_masses
    found = replace(found, has_idle_bounds=reading.ignores_bounds)
    if derived.spread > NEGLIGIBLE + derived.error:
        missing = MissingMass(min(masses), max(masses), derived.place, derived.is_cut)
        return replace(found, log_mass=None, varies=True, missing=missing)
    is_whole_likelihood = not reading.ignores_factors and reading.guess == "likelihood"
    if not (is_whole_likelihood and found.counts and reading.outcomes >= found.counts.keys()):
        return found

    mass = sum(masses) / len(masses)
    if (found.is_weighted or found.is_by_hand) and abs(mass) < NEGLIGIBLE:
        # Stand-ins miscount where branches or mixtures use an observation. Mass 1 settles it.
        counts = {name: derived.is_drawn[name].astype(float) for name in found.counts}
        tally = None if found.is_weighted else found.tally
        found = replace(found, counts=counts, is_by_hand=True, tally=tally)
    elif derived.is_sequential and found.is_by_hand:
        return found  # Its first values may be meant as lags, which would give another constant.

    if found.log_mass is None:
        is_truncated = found.is_truncated or (reading.is_truncated and not found.is_by_hand)
        found = replace(found, is_summary=False, is_truncated=is_truncated)
        return replace(found, log_mass=mass, error=derived.error, varies=False)
    if abs(gap := mass - found.log_mass) <= NEGLIGIBLE:
        return found
    # Stand-ins know nothing of the outcome's bounds.
    return replace(found, log_mass=mass, added=None if found.added is None else found.added + gap)


def _as_varying(
    model: StanModel, data: Data, found: LikelihoodMeasurement
) -> LikelihoodMeasurement:
    """A likelihood whose mass varies may only have been given factors of the prior."""
    if found.guess == "likelihood" and not found.is_by_hand:
        without = measure_by_stand_ins(model, data, guess="prior")
        if without.log_mass is not None:
            return without
    return replace(found, varies=True)


def _with_untraced(
    model: StanModel, data: Data, found: LikelihoodMeasurement, mass: UntracedMass | None
) -> LikelihoodMeasurement:
    if not mass:
        return found
    if not mass.is_constant:
        return _as_varying(model, data, found)
    found = found.skipping(np.arange(found.size) < mass.lags)
    return replace(found, log_mass=float(mass.log_masses.mean()), is_summary=False)


def _censored_elsewhere(
    found: LikelihoodMeasurement, others: Sequence[LikelihoodMeasurement]
) -> Bools:
    """Returns which values of a hand-written likelihood's outcome another model censors above."""
    (name, values), *more = found.values.items()
    if found.is_by_hand and not found.censored and not more and values.ndim == 1:
        for other in others:
            if other.counts and np.array_equal(other.values.get(name, []), values):
                is_skipped = other.counts[name] == 0
                if other.censored == other.censored_above == is_skipped.sum() > 0:
                    return is_skipped
    return np.zeros(found.size, bool)


def _with_censoring(
    model: StanModel, data: Data, found: LikelihoodMeasurement, is_censored: Bools
) -> LikelihoodMeasurement:
    """A censored time has no integral. It is held just above 0, and the others are drawn."""
    ((name, times),) = found.values.items()
    at_the_start = data | {name: np.where(is_censored, _NO_TIME * times, times)}
    # At a shape near 0, which a prior may give, no time is short enough.
    held, points = {name: is_censored}, posterior_points(model, data)
    try:
        derived = derive_likelihood(model, at_the_start, frozenset(held), held, points)
    except Underivable as refusal:
        return replace(found, varies=isinstance(refusal, DoubtedMass))
    return _with_derived(found, derived)
