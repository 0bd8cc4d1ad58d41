"""A likelihood's mass at draws from the prior, measured by drawing its outcomes in turn."""

from dataclasses import replace

from bfcheck.arrays import Data
from bfcheck.lint.linted_model import NEGLIGIBLE, LikelihoodMeasurement, MissingMass
from bfcheck.models.derived.likelihood import derive_likelihood
from bfcheck.models.source.analysis.terms import Hints
from bfcheck.models.stan import StanModel


def add_mass(
    model: StanModel, hints: Hints, data: Data, found: LikelihoodMeasurement
) -> LikelihoodMeasurement:
    """Raises `InputError` for a likelihood from which no simulator can be derived."""
    derived = derive_likelihood(StanModel(model.source), data, hints)
    reading, masses = derived.reading, derived.log_masses
    if reading.ignores_bounds:
        found = replace(found, has_idle_bounds=True)
    if max(masses) - min(masses) > NEGLIGIBLE + derived.error:
        missing = MissingMass(min(masses), max(masses), derived.place, derived.is_cut)
        return replace(found, log_mass=None, varies=True, missing=missing)
    is_settled = found.log_mass is not None and (not derived.is_cut or reading.ignores_bounds)
    is_alike = reading.outcomes >= found.values.keys() and reading.guess == "likelihood"
    if (
        is_settled
        or reading.ignores_factors
        or not is_alike
        or (derived.is_sequential and found.is_by_hand)
    ):
        return found
    normalisers = (
        term for term in reading.likelihood_terms if term.densities and not term.variates
    )
    is_limited = bool(reading.limits) or any(not x.inputs & reading.outcomes for x in normalisers)
    return replace(
        found,
        log_mass=sum(masses) / len(masses),
        error=derived.error,
        varies=False,
        is_summary=False,
        is_truncated=found.is_truncated or (is_limited and not found.is_by_hand),
    )
