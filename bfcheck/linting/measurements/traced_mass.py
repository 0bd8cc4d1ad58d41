"""A likelihood's mass by the tracer, at draws from the prior and from the posterior."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from bfcheck.base.arrays import Bools, Data, Floats
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.measured.likelihood import Floor, LikelihoodMeasurement, MissingMass
from bfcheck.linting.measurements.stand_ins import measure_by_stand_ins
from bfcheck.models.derived.likelihood import (
    DerivedLikelihood,
    derived_from,
    first_readings,
    refusal,
)
from bfcheck.models.derived.mass import TOLERANCE, Mass, measure
from bfcheck.models.derived.points import Points, posterior_points, prior_points
from bfcheck.models.derived.reading import Outcomes, Reading
from bfcheck.models.derived.search import search
from bfcheck.models.stan import StanModel
from bfcheck.stan.drawing.drawn import Impossible
from bfcheck.stan.drawing.floors import without_floors
from bfcheck.stan.drawing.sampler import Sample
from bfcheck.stan.families.numerics import log_choose
from bfcheck.stan.tracing.distributions import ScalarDensity
from bfcheck.stan.tracing.graph import GraphNode, Unknown, new_nodes, value_of

LONG = 1000
"""Data with more values than this are measured at fewer points."""
_POINTS = {False: 4, True: 1}
_WHICH_DATA = "bfcheck cannot tell which data this describes"
_MORE_POINTS = 4
"""The factor on those where the posterior alone must show that something is harmless."""


def add_traced_mass(
    model: StanModel, data: Data, fitted: Sequence[Data], found: LikelihoodMeasurement
) -> LikelihoodMeasurement:
    """Raises `InputError` for a likelihood from which no simulator can be derived."""
    data = model.conform(data)
    readings = first_readings(model, data, None)
    size = sum(np.size(data[name]) for name in readings[0].outcomes)
    points = Points(prior_points(model, data), fitted, _POINTS[size > LONG])
    best = search(readings, data, points, may_add=True)
    if not best.mass.is_one and size > LONG:  # At two points it may seem constant by chance.
        more = points._replace(used=_POINTS[False] - 1)
        best = best._replace(mass=measure(best.mass.reading, data, more))
    mass = best.mass
    # What is harmless only at the posterior must be so in all its modes.
    is_local = mass.reading.floors or _may_be_harmless(mass)
    draws = posterior_points(model, data, is_thorough=True) if is_local else fitted
    posterior = Points((), draws, _MORE_POINTS * points.used)
    if found.method and found.totals is not None and not mass.is_constant:
        return found  # The tracer cannot hold a sum of the outcome's own values fixed.
    if is_excused := _may_be_harmless(mass) and _is_one_at(posterior, mass.reading, data):
        ones = [each._replace(sample=replace(each.sample, log_mass=0)) for each in mass.points]
        best = best._replace(mass=Mass(mass.reading, ones))
    derived = derived_from(best, model, data)
    if derived.spread > NEGLIGIBLE + derived.error:
        is_guess = readings[1:] and mass.reading.outcomes != model.known.explained
        if is_guess and found.counts is None:
            raise refusal(mass.reading.obstacle(_WHICH_DATA))
        is_selected = bool(mass.samples[0].placeholders)
        masses = derived.log_masses
        missing = MissingMass(min(masses), max(masses), derived.place, is_selected)
        found = found if found.counts else _with_counts(found, derived, data)
        return replace(found, log_mass=None, method=None, varies=True, missing=missing)
    if derived.reading.guessed and derived.reading.guess != found.guess:
        guess = derived.reading.guess
        found = measure_by_stand_ins(model, data, fitted, guess) if found.counts else found
        found = replace(found, guess=guess)
    if not derived.reading.outcomes >= (found.counts or {}).keys():
        if not (model.factorisation.is_hand_written and mass.is_one):
            raise refusal(mass.reading.obstacle(_WHICH_DATA))
        found = LikelihoodMeasurement(guess=found.guess)  # The source had suggested other data.
    if is_excused and not mass.samples[0].placeholders:
        varying = MissingMass(mass.values.min(), mass.values.max(), derived.place)
        found = replace(found, far_from_fit=varying)
    return replace(
        _with_mass(_with_counts(found, derived, data), derived, data, points),
        method="tracer",
        is_series=derived.is_sequential,
        is_point_mass=_point_masses(mass.samples[0], derived),
        trials=_trials(mass.samples[0], derived),
        beyond_bounds=_beyond_bounds(mass, data, posterior),
        floor=_floor(mass.reading, data, posterior),
    )


def _effect(log_factors: Floats) -> float:
    """Returns what a factor adds to the log evidence, from its values at posterior draws."""
    return float(np.log(log_factors.size) - logsumexp(-log_factors))


def _may_be_harmless(mass: Mass) -> bool:
    """Too much mass elsewhere would have drawn the posterior to it. Too little might hide it.

    The test for a missing value's code takes mass only from parameters that predict that code.
    """
    if mass.is_constant or not (mass.is_steady and mass.fitted):
        return False
    is_too_little = mass.values.min() < -TOLERANCE - mass.error
    is_near_one = all(abs(each.log_mass) < 1 for each in mass.fitted)
    return is_near_one and (not is_too_little or bool(mass.samples[0].placeholders))


def _is_one_at(posterior: Points, reading: Reading, data: Data) -> bool:
    mass = measure(reading, data, posterior)
    return bool(mass.fitted) and _effect(np.abs(mass.values)) < NEGLIGIBLE


def _with_counts(
    found: LikelihoodMeasurement, derived: DerivedLikelihood, data: Data
) -> LikelihoodMeasurement:
    """Stand-ins miscount where branches or mixtures use an observation, or cannot run at all."""
    counts = found.counts or {}
    has_all = derived.reading.outcomes == counts.keys()
    agrees = has_all and all(
        np.array_equal(x, derived.is_drawn[name]) for name, x in counts.items()
    )
    # Only mass 1 shows that a value which seems repeated is not.
    is_repeated = found.is_weighted and derived.log_masses != (0,)
    is_trusted = agrees or is_repeated or (found.censored and not found.is_weighted)
    if has_all and is_trusted and not found.is_by_hand:
        return found
    names = [name for name in data if name in derived.reading.outcomes]
    return replace(
        found,
        values={name: np.asarray(data[name], float) for name in names},
        counts={name: derived.is_drawn[name].astype(float) for name in names},
        is_by_hand=True,
        tally=found.tally if agrees else None,
    )


def _with_mass(
    found: LikelihoodMeasurement, derived: DerivedLikelihood, data: Data, points: Points
) -> LikelihoodMeasurement:
    reading, mass = derived.reading, float(np.mean(derived.log_masses))
    if reading.ignores_factors:
        mass += _outcome_factors(reading, data, [*points.fitted, *points.prior][0])
    is_truncated = reading.has_stated_limits or (reading.is_truncated and not found.is_by_hand)
    if found.log_mass is None:
        found = replace(found, is_summary=False, is_truncated=found.is_truncated or is_truncated)
    return found.with_mass(mass, derived.error)


def _outcome_factors(reading: Reading, data: Data, parameters: Data) -> float:
    """Returns the terms of the outcome alone that the reading has left out."""
    whole, without = (
        _observed_density(Outcomes(replace(reading, ignores_factors=each), data), parameters)[0]
        for each in (False, True)
    )
    return whole - without


def _observed_density(outcomes: Outcomes, parameters: Data) -> tuple[float, float]:
    """Returns the log likelihood of the user's data as it is written, and without its floors."""
    tracer, written = outcomes.tracer, outcomes.as_written(parameters)
    bare = without_floors(written, outcomes.reading.floors)
    return tracer.log_density(written, outcomes.data), tracer.log_density(bare, outcomes.data)


def _floor(reading: Reading, data: Data, posterior: Points) -> Floor | None:
    if not reading.floors:
        return None
    outcomes, gains = Outcomes(reading, data), []
    for parameters in posterior.fitted[: posterior.used]:
        with suppress(Impossible):
            written, bare = _observed_density(outcomes, parameters)
            gains.append(abs(written - bare) if np.isfinite(bare) else np.inf)
    return Floor(max(reading.floors), _effect(np.array(gains or [np.inf])))


def _beyond_bounds(free: Mass, data: Data, posterior: Points) -> float | None:
    if not free.reading.ignores_bounds:
        return None
    bounded = measure(replace(free.reading, ignores_bounds=False), data, posterior)
    return -_effect(bounded.values - free.values[0]) if bounded.fitted else np.inf


def _point_masses(sample: Sample, derived: DerivedLikelihood) -> dict[str, Bools]:
    found = {name: np.zeros_like(each) for name, each in derived.is_drawn.items()}
    for each in sample.point_masses:
        found[each.name].flat[each.index] = True
    return found


def _trials(sample: Sample, derived: DerivedLikelihood) -> dict[str, Floats]:
    found = {name: np.full(each.shape, np.nan) for name, each in derived.is_drawn.items()}
    known: dict[GraphNode, float] = {}
    for node in new_nodes((term.node for x in sample.blocks for term in x.terms), set()):
        function = getattr(node, "function", None)
        if isinstance(function, ScalarDensity) and function.family.trials is not None:
            value, trials = node.arguments[0], node.arguments[1 + function.family.trials]
        elif function is log_choose:
            trials, value = node.arguments
        else:
            continue
        if isinstance(value, Unknown) and getattr(trials, "latest", None) is not value:
            found[value.name].flat[value.index] = value_of(trials, known)
    return found
