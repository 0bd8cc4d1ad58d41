"""A likelihood's mass at draws from the prior, measured by drawing its outcomes in turn."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.linting.linted_model import NEGLIGIBLE, LikelihoodMeasurement, MissingMass
from bfcheck.linting.measurements.likelihood import first_rows
from bfcheck.linting.observations import is_normalised
from bfcheck.models.derived.likelihood import DerivedLikelihood, derive_likelihood
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.likelihood import Likelihood
from bfcheck.stan.factors.terms import Hints, Terms

_MOST_ROWS = 500


def _on_first_rows(
    model: StanModel, hints: Hints, data: Data, found: LikelihoodMeasurement
) -> DerivedLikelihood | None:
    """The first rows of long data can show a fault, or confirm a mass of 1 that stand-ins gave."""
    if (size := sum(each.size for each in found.values.values())) <= 2 * _MOST_ROWS:
        return None
    likelihood = Likelihood(Terms(model.source, hints._replace(guess="likelihood")))
    with suppress(InputError):
        derived = derive_likelihood(model, first_rows(likelihood, data, _MOST_ROWS / size), hints)
        is_one = derived.log_masses == (0,) and not derived.is_cut and is_normalised(found)
        return (
            derived if is_one or np.ptp(derived.log_masses) > NEGLIGIBLE + derived.error else None
        )
    return None


def add_mass(
    model: StanModel, hints: Hints, data: Data, found: LikelihoodMeasurement
) -> LikelihoodMeasurement:
    """Raises `InputError` for a likelihood from which no simulator can be derived."""
    if (derived := _on_first_rows(model, hints, data, found)) and not derived.varies:
        return found
    derived = derived or derive_likelihood(model, data, hints)
    reading, masses = derived.reading, derived.log_masses
    if reading.ignores_bounds:
        found = replace(found, has_idle_bounds=True)
    if max(masses) - min(masses) > NEGLIGIBLE + derived.error:
        missing = MissingMass(min(masses), max(masses), derived.place, derived.is_cut)
        return replace(found, log_mass=None, varies=True, missing=missing)
    if reading.ignores_factors or reading.guess != "likelihood" or not found.counts:
        return found
    if not reading.outcomes >= found.counts.keys():
        return found
    mass = sum(masses) / len(masses)
    is_odd = any(((each != 0) & (each != 1)).any() for each in found.counts.values())
    if (is_odd or found.is_by_hand) and abs(mass) < NEGLIGIBLE:
        # Stand-ins miscount where branches or mixtures use an observation. Mass 1 settles it.
        counts = {name: derived.is_drawn[name] * 1.0 for name in found.counts}
        found = replace(
            found, counts=counts, is_by_hand=True, tally=None if is_odd else found.tally
        )
    elif derived.is_sequential and found.is_by_hand:
        return found
    if found.log_mass is not None:
        # Stand-ins know nothing of the outcome's bounds.
        gap = mass - found.log_mass
        added = None if found.added is None else found.added + gap
        return replace(found, log_mass=mass, added=added) if abs(gap) > NEGLIGIBLE else found
    normalisers = (x for x in reading.likelihood_terms if x.densities and not x.variates)
    is_limited = bool(reading.limits) or any(not x.inputs & reading.outcomes for x in normalisers)
    return replace(
        found,
        log_mass=mass,
        error=derived.error,
        varies=False,
        is_summary=False,
        is_truncated=found.is_truncated or (is_limited and not found.is_by_hand),
    )
