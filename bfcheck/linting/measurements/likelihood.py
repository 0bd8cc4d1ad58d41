"""Measures one model's likelihood: what it is a density of, and whether it integrates to 1."""

import math
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Bools, Data, Floats
from bfcheck.base.errors import FitError, InputError
from bfcheck.linting.linted_model import NEGLIGIBLE, LikelihoodMeasurement, Tally
from bfcheck.linting.measurements.likelihood_mass import Mass, likelihood_mass
from bfcheck.linting.measurements.observations import Uses, measure_uses
from bfcheck.linting.measurements.outcome_density import OutcomeDensity, Setting
from bfcheck.linting.measurements.points import Bind, binder, finite_points
from bfcheck.models.stan import StanModel
from bfcheck.stan.engines.sampling import SamplerSettings
from bfcheck.stan.factors.likelihood import Likelihood
from bfcheck.stan.factors.terms import Hints, Terms
from bfcheck.stan.language.data import with_overrides
from bfcheck.stan.language.expressions import Name
from bfcheck.stan.rewrites import skeleton as stand_ins
from bfcheck.stan.rewrites.skeleton import skeleton

_POINTS = 3
_PILOT = SamplerSettings(chains=1, warmup=100, draws=10 * _POINTS, max_treedepth=6, init=0.5)
_MOST_ROWS = {True: 150, False: 8}
"""How many observations are integrated over, if each evaluation is quick and if it is not."""
_MOST_LAGS = 24


def measure_uses_of(model: StanModel, hints: Hints, data: Data) -> LikelihoodMeasurement:
    """Measures all that stand-ins for the densities can show. It takes a moment."""
    terms = Terms(model.source, hints._replace(guess="likelihood"))
    likelihood = Likelihood(terms)
    is_guess = len(Terms(model.source, hints).ambiguous) > len(terms.ambiguous)
    found = LikelihoodMeasurement(guess="likelihood" if is_guess else "unknown")
    if not likelihood.own_terms:
        return replace(found, counts={}, log_mass=0.0, added=0.0)
    if not likelihood.outcomes or (terms.is_hand_written and len(likelihood.outcomes) > 1):
        return replace(found, obstacle="bfcheck cannot tell which of its data are the outcome")
    bind = binder(model)
    points = finite_points(bind(skeleton(likelihood, stand_ins.marked), data), _POINTS)
    if not len(points):
        return replace(found, obstacle="its likelihood is zero wherever bfcheck looked")
    setting = Setting(bind, likelihood, data, points)
    return _from_stand_ins(found, setting, measure_uses(setting))


def _from_stand_ins(
    found: LikelihoodMeasurement, setting: Setting, uses: Uses
) -> LikelihoodMeasurement:
    likelihood, is_used = setting.likelihood, uses.is_used
    added = setting.value(skeleton(likelihood, stand_ins.nothing))

    def total(
        density: stand_ins.StandIn, censored: stand_ins.StandIn = stand_ins.nothing
    ) -> float | None:
        return _constant(setting.value(skeleton(likelihood, density, censored)) - added, 1e-6)

    variates, counts = total(stand_ins.counted) or 0, is_used.astype(float)
    log_mass: Floats | None = added
    if uses.by_hand.any() or any(term.role == "unknown" for term in likelihood.own_terms):
        log_mass = None
    elif likelihood.combines_observations:
        lags = round(is_used.sum() - variates)
        is_series = not setting.is_integer.any() and 0 <= lags < variates
        counts[np.flatnonzero(is_used)[: lags * is_series]] = 0
        log_mass = added if is_series and not likelihood.is_rescaled else None
    elif likelihood.is_rescaled:
        counts *= variates / max(1, is_used.sum())
        log_mass = added - np.log(np.abs(uses.slopes[:, is_used & ~setting.is_integer])).sum(axis=1)
    else:
        counts = np.abs(uses.slopes[0])
        # Other outcomes would take other branches, which may hold the mass that is missing here.
        if likelihood.branches_on_outcome and is_used.all() and np.abs(added).max() > NEGLIGIBLE:
            log_mass = None
    parts = map(total, (stand_ins.trials, stand_ins.fingerprint, stand_ins.orderings))
    sums = [each for each in parts if each is not None] if likelihood.densities else []
    constant = None if log_mass is None else _constant(log_mass)
    return replace(
        found,
        values=setting.split(setting.row),
        counts=setting.split(counts.round(6)),
        censored=(total(stand_ins.nothing, stand_ins.counted) or 0) if likelihood.censored else 0,
        censored_above=(total(stand_ins.nothing, stand_ins.counted_if_above) or 0)
        if likelihood.censored
        else 0,
        skips_on_purpose=_skips_on_purpose(setting, counts),
        is_by_hand=bool(uses.by_hand.any()),
        is_summary=0 < 2 * variates <= counts.sum() and not uses.by_hand.any(),
        tally=Tally(*sums) if len(sums) == len(Tally._fields) else None,
        added=_constant(added),
        log_mass=constant,
        varies=log_mass is not None and constant is None and _constant(added) is not None,
        is_truncated=likelihood.is_truncated,
    )


def _constant(values: Floats, tolerance: float = NEGLIGIBLE / 10) -> float | None:
    is_constant = np.isfinite(values).all() and np.ptp(values) <= tolerance + 1e-10 * abs(values[0])
    return float(values[0]) if is_constant else None


def _skips_on_purpose(setting: Setting, counts: Floats) -> bool:
    """Whether the skipped observations are placeholders, are chosen by data, or are lags."""
    skipped = np.flatnonzero((counts == 0) & np.isfinite(setting.row))
    if not skipped.size or setting.likelihood.selects_by_data:
        return True
    density = OutcomeDensity(setting, skeleton(setting.likelihood, None))
    tried = skipped[-_MOST_LAGS:]
    return bool(
        (density.with_each(tried, setting.row[tried] + 1) != density.observed).any(axis=1).all()
    )


def needs_integrating(found: LikelihoodMeasurement) -> bool:
    """Whether stand-ins left the mass open, and integrating over the outcomes could settle it."""
    if found.counts is None or found.log_mass is not None or found.varies:
        return False
    is_weighted = any(((each != 0) & (each != 1)).any() for each in found.counts.values())
    return not is_weighted and not (found.is_summary and found.added is not None)


def integrate(
    model: StanModel,
    hints: Hints,
    data: Data,
    found: LikelihoodMeasurement,
    others: list[LikelihoodMeasurement],
) -> LikelihoodMeasurement:
    """Adds the mass by numerical integration, which can take seconds.

    The other models say which times a hand-written likelihood should take as censored.
    """
    likelihood, bind = (
        Likelihood(Terms(model.source, hints._replace(guess="likelihood"))),
        binder(model),
    )
    assert found.counts is not None
    skips = not all(each.all() for each in found.counts.values())
    if any(term.role == "unknown" for term in likelihood.own_terms) or (
        skips and likelihood.branches_on_outcome
    ):
        return found
    is_censored = _censored_elsewhere(found, others)
    mass, is_partial = _mass(bind, likelihood, data, is_censored)
    if mass is None:
        return found
    counts = {name: each.copy() for name, each in found.counts.items()}
    first = next(iter(counts.values()))
    first.flat[: mass.lags] = first.flat[np.flatnonzero(is_censored)] = 0
    if is_censored.any():
        found = replace(
            found, counts=counts, censored=is_censored.sum(), censored_above=is_censored.sum()
        )
    if not mass.is_constant:
        if found.guess == "likelihood" and not found.is_by_hand:
            return _with_guess_reversed(model, hints, data, found)
        return replace(found, varies=True)
    return replace(
        found,
        counts=counts,
        log_mass=mass.value,
        error=mass.error,
        is_partial=is_partial,
        is_summary=False,
        is_truncated=found.is_truncated
        or (mass.is_truncated and bool(likelihood.densities) and not found.is_by_hand),
    )


def _censored_elsewhere(found: LikelihoodMeasurement, others: list[LikelihoodMeasurement]) -> Bools:
    """Returns which values of the one outcome another model censors from above."""
    (name, values), *more = found.values.items()
    for other in others if found.is_by_hand and not (more or found.censored) else ():
        if (
            other.counts
            and name in other.counts
            and values.ndim == 1
            and np.array_equal(other.values[name], values)
        ):
            is_skipped = other.counts[name] == 0
            if other.censored == other.censored_above == is_skipped.sum() > 0:
                return np.asarray(is_skipped)
    return np.zeros(sum(each.size for each in found.values.values()), bool)


def _with_guess_reversed(
    model: StanModel, hints: Hints, data: Data, found: LikelihoodMeasurement
) -> LikelihoodMeasurement:
    """Tries the terms of unknown role in the prior, since the likelihood has no place for them."""
    likelihood, bind = Likelihood(Terms(model.source, hints._replace(guess="prior"))), binder(model)
    points = finite_points(bind(skeleton(likelihood, stand_ins.marked), data), _POINTS)
    setting = Setting(bind, likelihood, data, points)
    reverse = _from_stand_ins(LikelihoodMeasurement(guess="prior"), setting, measure_uses(setting))
    return replace(found, varies=True) if reverse.log_mass is None else reverse


def _mass(
    bind: Bind, likelihood: Likelihood, data: Data, is_censored: Bools
) -> tuple[Mass | None, bool]:
    """Returns the mass, and whether it is that of the first rows only."""
    program, whole = skeleton(likelihood, None), data
    points = finite_points(bind(program, data), 1)
    if not len(points):
        return None, False
    density = OutcomeDensity(Setting(bind, likelihood, data, points), program)
    if density.setting.row.size > (most := _MOST_ROWS[density.is_quick]):
        data = first_rows(likelihood, data, most / density.setting.row.size)
    try:
        # Where the data are typical, the densities are wide enough for a fixed set of nodes.
        draws = bind(likelihood.terms.program, data).sample(_PILOT).points[0]
    except (FitError, InputError):  # Indices may point past the rows that were kept.
        return None, False
    setting = Setting(bind, likelihood, data, draws[:: _PILOT.draws // _POINTS])
    elements = np.flatnonzero(measure_uses(setting).is_used)
    if not 0 < elements.size <= 4 * most:
        return None, False
    with np.errstate(all="ignore"):
        return likelihood_mass(
            OutcomeDensity(setting, program), elements, is_censored[elements]
        ), data is not whole


def first_rows(likelihood: Likelihood, data: Data, share: float) -> Data:
    declared = likelihood.flow.data
    sizes = (dim for name in likelihood.outcomes for dim in declared[name].dims[:1])
    names = {each.label for each in sizes if isinstance(each, Name)}
    cut = {name: math.ceil(share * data[name]) for name in names}
    return with_overrides(likelihood.terms.program, data, cut) if cut else data
