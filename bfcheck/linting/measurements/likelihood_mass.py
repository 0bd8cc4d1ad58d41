"""Measures what a likelihood explains, and its mass, by the first method that settles it.

Stand-ins count the observations. The tracer integrates over each in turn. Where it cannot,
stand-ins may prove the mass all the same, or else the engine gives the density to integrate.
"""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bfcheck.base import work
from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError, reason_for
from bfcheck.linting.measured.likelihood import LikelihoodMeasurement, Limits
from bfcheck.linting.measurements.markers import find_weights, order_matters, possible_censorings
from bfcheck.linting.measurements.observations import measure_uses
from bfcheck.linting.measurements.outcome_density import OutcomeDensity, Testbed
from bfcheck.linting.measurements.points import binder, finite_points, unconstrained
from bfcheck.linting.measurements.skipping import skips_on_purpose
from bfcheck.linting.measurements.stand_ins import measure_by_stand_ins
from bfcheck.linting.measurements.standardising import scores_of_summaries
from bfcheck.linting.measurements.traced_mass import LONG, add_traced_mass
from bfcheck.linting.measurements.untraced_mass import FITTED, untraced_mass
from bfcheck.models.censoring.kinds import CensoredRows
from bfcheck.models.censoring.reading import read_censoring
from bfcheck.models.censoring.sides import wrong_side
from bfcheck.models.derived.likelihood import Underivable, derive_likelihood
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.rows import row_sizes
from bfcheck.stan.language.data import with_overrides
from bfcheck.stan.rewrites.skeleton import likelihood_alone

_FIRST_VALUES = 300
_OTHER_TAIL = "its censored values do not have the distribution of the others"
_WORK, _WORK_OF_STAND_INS = (1_500_000, 200), (60_000, 20)
"""What a method may spend, and how much more for each observation."""


def measure_likelihood(
    model: StanModel, data: Data, fitted: Sequence[Data]
) -> LikelihoodMeasurement:
    """`fitted` are draws from the posterior."""
    found = _with_censoring(model, data, fitted, _measured(model, data, fitted))
    if found.counts:
        found = _with_rows_examined(_explaining(model, found.values), data, fitted, found)
    if not fitted and found.counts != {}:
        found = replace(found, method=None, obstacle="its posterior cannot be sampled", place=None)
    return found.without_unproved_guess()


def _with_censoring(
    model: StanModel, data: Data, fitted: Sequence[Data], found: LikelihoodMeasurement
) -> LikelihoodMeasurement:
    """Where each row's probability is an integral of one density, that density's mass counts."""
    factors = model.factorisation.guessing("likelihood").likelihood.factors
    has_tails = any(each.is_cumulative for factor in factors for each in factor.densities)
    may_be_censored = found.censored or (has_tails and not found.is_settled)
    if not (may_be_censored and model.trusts_embedded):
        return found
    if not (censoring := read_censoring(model, data, fitted)):
        return found
    rows = censoring.rows
    if censoring.is_normalised and not (found.is_settled or rows.blocks.blocks):
        plain = _measured(censoring.model, censoring.data, fitted)
        found = _as_censored(plain, rows) if list(plain.values) == [censoring.time] else found
    return replace(found, wrong_side=wrong_side(rows, bool(model.brms)))


def _as_censored(plain: LikelihoodMeasurement, rows: CensoredRows) -> LikelihoodMeasurement:
    is_censored = rows.sides != "exact"
    ends = np.concatenate([each[is_censored] for each in rows.bounds])
    (time,) = plain.values
    return replace(
        plain,
        values={rows.time: plain.values[time]},
        counts=plain.counts and {rows.time: plain.counts[time]},
        is_point_mass={rows.time: plain.is_point_mass[time]},
        censored=int(is_censored.sum()),
        censored_above=int(np.sum(rows.sides == "right")),
        limits=Limits.of(ends[np.isfinite(ends)]),
        tally=None,
        trials={},
    ).skipping(is_censored)


def _with_rows_examined(
    model: StanModel, data: Data, fitted: Sequence[Data], found: LikelihoodMeasurement
) -> LikelihoodMeasurement:
    with suppress(InputError):
        if testbed := _at_posterior(model, data, fitted):
            standardises = testbed.factorisation.likelihood.standardises
            return replace(
                found,
                scores=scores_of_summaries(model, testbed) if standardises else {},
                skips_on_purpose=skips_on_purpose(testbed, found.counts or {}),
                is_series=found.is_series or order_matters(testbed),
            )
    return replace(found, skips_on_purpose=False, is_series=True)


def _measured(model: StanModel, data: Data, fitted: Sequence[Data]) -> LikelihoodMeasurement:
    found, factorisation = LikelihoodMeasurement(), model.factorisation.guessing("likelihood")
    if not model.trusts_embedded:  # The other methods need that engine.
        return _within(_WORK, add_traced_mass, model, data, fitted, found)
    # There, stand-ins would build the model again for each observation.
    if factorisation.likelihood.is_indexed_by_outcome:
        traced = _within(_WORK, add_traced_mass, model, data, fitted, found)
        if traced.method:
            return traced
    found = _within(_WORK_OF_STAND_INS, _by_stand_ins, model, data, fitted, found)
    if found.counts == {} or _is_settled_by_first_rows(model, data, found):
        return found
    may_have_markers = found.is_by_hand or found.censored or found.is_weighted
    if may_have_markers and (marked := _without_markers(model, data, fitted, found)):
        return marked
    if found.counts is None and factorisation.is_hand_written:
        # Only the right outcome, and the right markers, give mass 1.
        for names in factorisation.possible_outcomes():
            with suppress(InputError):
                marked = _without_markers(_explaining(model, names), data, fitted, found)
                if marked and marked.is_normalised:
                    return marked
    found = _within(_WORK, add_traced_mass, model, data, fitted, found)
    if found.censored and not found.method and not factorisation.likelihood.has_whole_densities:
        return replace(found, obstacle=_OTHER_TAIL)
    if found.counts and not (found.is_settled or found.is_weighted):
        found = _within(_WORK, _add_integrated_mass, model, data, fitted, found)
    return found


def _by_stand_ins(
    model: StanModel, data: Data, fitted: Sequence[Data], _: LikelihoodMeasurement
) -> LikelihoodMeasurement:
    return measure_by_stand_ins(model, data, fitted)


def _explaining(model: StanModel, outcomes: Collection[str]) -> StanModel:
    """Returns the model with these data settled as its outcomes."""
    names = frozenset(outcomes)
    return replace(model, known=model.known._replace(named=names, explained=names))


def _within(
    allowance: tuple[int, int],
    add_mass: Callable[..., LikelihoodMeasurement],
    model: StanModel,
    data: Data,
    fitted: Sequence[Data],
    found: LikelihoodMeasurement,
) -> LikelihoodMeasurement:
    size = sum(np.size(data[name]) for name in model.factorisation.outcomes)
    try:
        with work.budget(allowance[0] + allowance[1] * size):
            return add_mass(model, data, fitted, found)
    except Underivable as refusal:
        return replace(found, obstacle=refusal.obstacle.why, place=refusal.obstacle.place)
    except (InputError, work.OutOfWork) as problem:
        return replace(found, obstacle=found.obstacle or reason_for(problem))


def _is_settled_by_first_rows(model: StanModel, data: Data, found: LikelihoodMeasurement) -> bool:
    """Once stand-ins have proved the mass of all the rows, a few show whether bounds cut it."""
    likelihood = model.factorisation.likelihood
    if found.size <= LONG or not (found.method and found.is_normalised):
        return False
    bounds = [x for name in likelihood.outcomes for x in likelihood.flow.data[name].bounds.values()]
    is_open = any(not (each.built_in and each.built_in.limits) for each in likelihood.densities)
    may_cut_late = bounds and (is_open or any(each.type.is_container for each in bounds))
    if may_cut_late or any(each.trials for each in likelihood.densities):
        return False
    sizes = row_sizes(model.factorisation.flow.data, model.factorisation.outcomes) & data.keys()
    cut = {size: math.ceil(_FIRST_VALUES * data[size] / found.size) for size in sizes}
    with suppress(InputError):
        first = derive_likelihood(model, with_overrides(model.source, data, cut))
        return first.log_masses == (0,) and not first.reading.ignores_bounds
    return False


def _at_posterior(model: StanModel, data: Data, fitted: Sequence[Data]) -> Testbed | None:
    factorisation, bind = model.factorisation.guessing("likelihood"), binder(model)
    points = unconstrained(bind(likelihood_alone(factorisation), data), fitted)
    return Testbed(bind, factorisation, data, points) if len(points) else None


def _without_markers(
    model: StanModel, data: Data, fitted: Sequence[Data], found: LikelihoodMeasurement
) -> LikelihoodMeasurement | None:
    """Returns None if the data have no weights and mark no censoring."""
    if not (testbed := _at_posterior(model, data, fitted)):
        return None
    if weights := find_weights(testbed):
        plain = _measured(model, data | {weights.name: np.ones_like(weights.values)}, fitted)
        return replace(
            plain,
            counts={name: each * weights.values for name, each in (plain.counts or {}).items()},
            weights=weights.name,
            tally=found.tally,
            added=found.added,
            log_mass=0.0 if plain.is_normalised else found.log_mass,
        )
    censorings = list(possible_censorings(testbed))
    for name, code, slopes, gap in censorings:
        if gap is not None:
            plain = _measured(model, data | {name: np.full_like(data[name], code)}, fitted)
            return replace(
                plain.skipping(np.ravel(data[name]) != code),
                censored=slopes.size,
                censored_above=found.censored_above if found.censored else (slopes < 0).sum(),
                limits=found.limits,
                tally=found.tally,
                added=found.added,
                log_mass=None if plain.log_mass is None else plain.log_mass - gap,
            )
    if found.counts and any(each.slopes.size == round(found.censored) for each in censorings):
        return replace(found, method=None, obstacle=_OTHER_TAIL)
    return None


def _add_integrated_mass(
    model: StanModel, data: Data, fitted: Sequence[Data], found: LikelihoodMeasurement
) -> LikelihoodMeasurement:
    testbed = _at_posterior(model, data, fitted)
    if not testbed or found.censored or testbed.factorisation.having("unknown"):
        return found
    factorisation = testbed.factorisation
    has_placeholders = factorisation.likelihood.branches_on_outcome and not found.flat_counts.all()
    used = np.flatnonzero(measure_uses(testbed).is_used)
    if has_placeholders or not used.size:
        return found
    program = likelihood_alone(factorisation)
    elsewhere = finite_points(testbed.bind(program, data), 1)
    testbed = Testbed(
        testbed.bind, factorisation, data, np.vstack([testbed.points[:FITTED], elsewhere])
    )
    with np.errstate(all="ignore"):
        if not (mass := untraced_mass(OutcomeDensity(testbed, program), used)):
            return found
    if not mass.is_constant:
        return _as_varying(model, data, fitted, found)

    has_own_densities = bool(factorisation.likelihood.densities) and not found.is_by_hand
    counts = np.isin(np.arange(found.size), used[mass.lags :]).astype(float)
    return replace(
        found.with_mass(mass.value, mass.error),
        counts=testbed.split(counts),
        is_point_mass=testbed.split(testbed.is_integer | (mass.has_hurdle & (testbed.row == 0))),
        method="engine",
        beyond_bounds=mass.beyond_bounds,
        is_summary=False,
        is_truncated=found.is_truncated or (mass.is_truncated and has_own_densities),
    )


def _as_varying(
    model: StanModel, data: Data, fitted: Sequence[Data], found: LikelihoodMeasurement
) -> LikelihoodMeasurement:
    """A likelihood whose mass varies may only have been given factors of the prior."""
    if found.guess == "likelihood" and not found.is_by_hand:
        without = measure_by_stand_ins(model, data, fitted, guess="prior")
        if without.method:
            return without
    return replace(found, log_mass=None, varies=True)
