"""A likelihood's mass, where stand-ins have left it open or cannot see the outcome's bounds.

The tracer draws the outcomes in turn. Where it cannot, the engine gives their density. Each
function takes what has been found so far, and returns it with whatever it adds.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Bools, Data
from bfcheck.base.errors import FitError, InputError
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.measured.likelihood import LikelihoodMeasurement, MissingMass
from bfcheck.linting.measurements.observations import measure_uses
from bfcheck.linting.measurements.outcome_density import OutcomeDensity, Testbed
from bfcheck.linting.measurements.points import binder, finite_points
from bfcheck.linting.measurements.stand_ins import measure_by_stand_ins
from bfcheck.linting.measurements.untraced_mass import untraced_mass
from bfcheck.models.derived.likelihood import (
    DerivedLikelihood,
    derive_likelihood,
)
from bfcheck.models.stan import StanModel
from bfcheck.stan.engines.sampling import SamplerSettings
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.factors.rows import row_sizes
from bfcheck.stan.language.data import with_overrides
from bfcheck.stan.rewrites.skeleton import skeleton

_LONG, _FIRST_VALUES = 1000, 500
"""Of longer data than this, so many values are tried before the rest."""
_VALUES_BY_ENGINE = {True: 150, False: 8}
"""How many observations are integrated over, if each evaluation is quick and if it is not."""
_PILOT = SamplerSettings(chains=1, warmup=100, draws=30, max_treedepth=6, init=0.5)


def add_traced_mass(
    model: StanModel, data: Data, found: LikelihoodMeasurement
) -> LikelihoodMeasurement:
    """Raises `InputError` for a likelihood from which no simulator can be derived."""
    if found.size > _LONG:
        with suppress(InputError):
            first = derive_likelihood(model, _first_rows(model, data, _FIRST_VALUES / found.size))
            if first.spread > NEGLIGIBLE + first.error:
                return _with_derived(found, first)
            if first.log_masses == (0,) and not first.is_cut and found.is_normalised:
                return found
    return _with_derived(found, derive_likelihood(model, data))


def add_untraced_mass(
    model: StanModel,
    data: Data,
    found: LikelihoodMeasurement,
    others: Sequence[LikelihoodMeasurement],
) -> LikelihoodMeasurement:
    """The other models say which times a hand-written likelihood should take as censored."""
    factorisation = model.factorisation.guessing("likelihood")
    has_placeholders = factorisation.likelihood.branches_on_outcome and not found.flat_counts.all()
    if has_placeholders or factorisation.having("unknown"):
        return found
    if not (density := _on_first_rows(model, factorisation, data)):
        return found
    used = np.flatnonzero(measure_uses(density.testbed).is_used)
    if not 0 < used.size <= 4 * _VALUES_BY_ENGINE[density.is_quick]:
        return found
    is_censored = _censored_elsewhere(found, others)
    with np.errstate(all="ignore"):
        if not (mass := untraced_mass(density, used, is_censored[used])):
            return found

    if count := float(is_censored.sum()):
        found = replace(found.skipping(is_censored), censored=count, censored_above=count)
    if not mass.is_constant:
        return _as_varying(model, data, found)
    has_own_densities = bool(factorisation.likelihood.densities) and not found.is_by_hand
    return replace(
        found.skipping(np.arange(found.size) < mass.lags),
        log_mass=mass.value,
        error=mass.error,
        is_partial=density.testbed.row.size < found.size,
        is_summary=False,
        is_truncated=found.is_truncated or (mass.is_truncated and has_own_densities),
    )


def _on_first_rows(
    model: StanModel, factorisation: Factorisation, data: Data
) -> OutcomeDensity | None:
    """Returns the likelihood of as many rows as there is time for, at draws from its posterior."""
    bind, program = binder(model), skeleton(factorisation, None)
    if not len(points := finite_points(bind(program, data), 1)):
        return None
    whole = OutcomeDensity(Testbed(bind, factorisation, data, points), program)
    share = _VALUES_BY_ENGINE[whole.is_quick] / whole.testbed.row.size
    data = _first_rows(model, data, min(1, share))
    try:
        draws = bind(model.source, data).sample(_PILOT).points[0, ::10]
    except (FitError, InputError):  # Indices may point past the rows that were kept.
        return None
    return OutcomeDensity(Testbed(bind, factorisation, data, draws), program)


def _first_rows(model: StanModel, data: Data, share: float) -> Data:
    sizes = row_sizes(model.factorisation.flow.data, model.factorisation.outcomes)
    cut = {size: math.ceil(share * data[size]) for size in sizes if size in data}
    return with_overrides(model.source, data, cut)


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
