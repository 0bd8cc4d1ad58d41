"""Measures what a likelihood is a density of, with stand-ins for Stan's own densities."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.measured.likelihood import LikelihoodMeasurement, Limits, Tally
from bfcheck.linting.measurements.observations import Uses, measure_uses
from bfcheck.linting.measurements.outcome_density import Testbed
from bfcheck.linting.measurements.points import binder, finite_points, unconstrained
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.factor import Role
from bfcheck.stan.rewrites import skeleton as stand_ins
from bfcheck.stan.rewrites.skeleton import skeleton

_POINTS = 2
"""From the posterior, and as many from elsewhere."""


def measure_by_stand_ins(
    model: StanModel, data: Data, fitted: Sequence[Data], guess: Role = "likelihood"
) -> LikelihoodMeasurement:
    """It takes a moment, and gives the mass too if Stan's own densities make up the likelihood."""
    factorisation = model.factorisation.guessing(guess)
    likelihood, is_guess = (
        factorisation.likelihood,
        any(x.is_guessed for x in factorisation.factors),
    )
    found = LikelihoodMeasurement(guess=guess if is_guess else "unknown")
    if not likelihood.factors:
        return replace(found, counts={}, log_mass=0.0, added=0.0, method="stand-ins")
    if not likelihood.outcomes or (factorisation.is_hand_written and len(likelihood.outcomes) > 1):
        return replace(found, obstacle="bfcheck cannot tell which of its data are the outcome")
    bind = binder(model)
    marked = bind(skeleton(factorisation, stand_ins.marked), data)
    points = np.vstack([unconstrained(marked, fitted, _POINTS), finite_points(marked, _POINTS)])
    if not len(points):
        return replace(found, obstacle="its likelihood is zero wherever bfcheck looked")
    testbed = Testbed(bind, factorisation, data, points)
    return _from_stand_ins(found, testbed, measure_uses(testbed))


def _from_stand_ins(
    found: LikelihoodMeasurement, testbed: Testbed, uses: Uses
) -> LikelihoodMeasurement:
    factorisation, is_used = testbed.factorisation, uses.is_used
    likelihood = factorisation.likelihood
    added = testbed.value(skeleton(factorisation, stand_ins.nothing))

    def total(
        density: stand_ins.StandIn, censored: stand_ins.StandIn = stand_ins.nothing
    ) -> float | None:
        return _constant(testbed.value(skeleton(factorisation, density, censored)) - added, 1e-6)

    variates, counts = total(stand_ins.counted) or 0, is_used.astype(float)
    if testbed.is_integer.all() and likelihood.is_rescaled and not likelihood.is_plain:
        uses.by_hand[:] = is_used  # A test such as `y[n] == 1` is no change of scale.
    has_few = 0 < 2 * variates <= counts.sum()
    is_summary = has_few and likelihood.combines_observations and not uses.by_hand.any()
    log_mass: Floats | None = added
    if uses.by_hand.any() or any(factor.role == "unknown" for factor in likelihood.factors):
        log_mass = None
    elif is_summary and likelihood.has_fixed_variates:
        pass  # The summaries are what it is a density of.
    elif likelihood.combines_observations:
        lags = round(is_used.sum() - variates)
        is_series = not testbed.is_integer.any() and 0 <= lags < variates
        if is_series:
            counts[np.flatnonzero(is_used)[:lags]] = 0
        log_mass = added if is_series and not likelihood.is_rescaled else None
    elif likelihood.is_rescaled:
        counts *= variates / max(1, is_used.sum())
        log_mass = added - np.log(np.abs(uses.slopes[:, is_used & ~testbed.is_integer])).sum(axis=1)
    else:
        counts = np.abs(uses.slopes[0])
        # Other outcomes would take other branches, which may hold the mass that is missing here.
        if likelihood.branches_on_outcome and is_used.all() and np.abs(added).max() > NEGLIGIBLE:
            log_mass = None
    parts = map(total, (stand_ins.trials, stand_ins.fingerprint, stand_ins.orderings))
    sums = [each for each in parts if each is not None] if likelihood.densities else []
    constant = None if log_mass is None else _constant(log_mass)
    if likelihood.censored:
        censored = total(stand_ins.nothing, stand_ins.counted) or 0
        above = total(stand_ins.nothing, stand_ins.counted_if_above) or 0
        limits = (
            total(stand_ins.nothing, x)
            for x in (stand_ins.fingerprint_of_limits, stand_ins.fingerprint_of_log_limits)
        )
        found = replace(found, censored=censored, censored_above=above, limits=Limits(*limits))
    counts = counts.round(6)
    # Under `abs(y)`, two values of the outcome share one density.
    is_folded = (
        uses.slopes.min(initial=0) < 0 < uses.slopes.max(initial=0)
        and not likelihood.combines_observations
    )
    is_proved = (
        constant is not None
        and likelihood.is_plain
        and likelihood.has_whole_densities
        and np.isin(counts, (0, 1)).all()
        and not is_folded
        and _is_near(total(stand_ins.unlikely), stand_ins.UNLIKELY * variates)  # It has no floor.
    )
    is_discrete = likelihood.suffixes == {"lpmf"} if likelihood.densities else testbed.is_integer
    return replace(
        found,
        values=testbed.split(testbed.row),
        counts=testbed.split(counts),
        is_point_mass=testbed.split(np.full(counts.size, is_discrete)),
        method="stand-ins" if is_proved else None,
        is_by_hand=bool(uses.by_hand.any()),
        is_summary=is_summary,
        is_series=not likelihood.is_plain or likelihood.combines_observations,
        tally=Tally(*sums) if len(sums) == len(Tally._fields) else None,
        totals=total(stand_ins.totals) if likelihood.fixes_totals else None,
        added=_constant(added),
        log_mass=constant,
        varies=log_mass is not None and constant is None and _constant(added) is not None,
        is_truncated=likelihood.is_truncated,
    )


def _is_near(value: float | None, expected: float) -> bool:
    return value is not None and bool(np.isclose(value, expected))


def _constant(values: Floats, tolerance: float = NEGLIGIBLE / 10) -> float | None:
    is_constant = np.isfinite(values).all() and np.ptp(values) <= tolerance + 1e-10 * abs(values[0])
    return float(values[0]) if is_constant else None
