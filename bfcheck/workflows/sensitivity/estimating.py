"""Lints and fits the models of all points side by side, each as `bf` would."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from bfcheck.base.errors import FitError
from bfcheck.estimators.base import Estimate, Request
from bfcheck.estimators.density import DensityEstimator
from bfcheck.estimators.fitting import Fit
from bfcheck.estimators.register import get_estimator
from bfcheck.inputs.audit import Candidate
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.rules.prior_mass import mass_error
from bfcheck.parallel.pool import Pool
from bfcheck.records.evidence import Evidence
from bfcheck.records.lint import LintResult
from bfcheck.records.premise import reasons_against, worst_of
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.workers import Workers
from bfcheck.workflows.bf.estimating import estimate_observed
from bfcheck.workflows.bf.model_checks import NO_PREMISES, lint_of, measured
from bfcheck.workflows.sensitivity.variants import Variant

_CLEAR = 4
"""How many standard errors it takes to overrule an edit that should have kept the prior's mass."""
_UNKNOWN_MASS = (
    "the rescaled prior could not be kept normalised. Have the program read the scale from its "
    "data, and use `--vary`"
)
_RENORMALISED = "The rescaled prior of {} was normalised by measuring its integral."


class Estimated(NamedTuple):
    estimate: Estimate
    lint: LintResult


def estimate_points(
    workers: Workers, points: Sequence[list[Variant]], mcse: float | None
) -> list[Estimated]:
    """Each point is one variant of each model, whose data hold the observed ones."""
    plan, estimator = workers.plan, get_estimator(workers.plan.estimator)
    fitted = list(dict.fromkeys(variant for point in points for variant in point))
    # With the models as given first, their fits are the ones that `bf` makes.
    given = {id(each): at for at, each in enumerate(plan.models)}
    fitted.sort(key=lambda each: given.get(id(each.candidate), len(given)))
    lints, shifts = [NO_PREMISES] * len(points), {}
    if plan.audit.estimates_from_programs:
        linted = list(dict.fromkeys([*fitted, *(x.original for x in fitted if x.original)]))
        workers.check_programs([each.candidate.program for each in linted])
        found = dict(zip(linted, measured(workers, _models(linted)), strict=True))
        shifts = {each: _mass_shift(each, found) for each in fitted}
        mended = {each: _shifted_model(found[each], shifts[each]) for each in fitted}
        lints = [lint_of(plan.audit, [mended[x] for x in y], is_observed=True) for y in points]
    workers.progress.warn(reasons_against(worst_of(x for each in lints for x in each.premises)))
    if not isinstance(estimator, DensityEstimator):
        return [
            Estimated(_without_densities(replace(plan, models=_models(point)), workers.pool), own)
            for point, own in zip(points, lints, strict=True)
        ]
    request = Request({}, "observed", mcse)
    fits = estimator.fit_all(workers, _models(fitted), request, plan.seed, may_fail=True)
    by_variant = {x: _shifted_fit(x, fit, shifts[x]) for x, fit in zip(fitted, fits, strict=True)}
    return [
        Estimated(estimator.concluded(_models(point), request, [by_variant[x] for x in point]), own)
        for point, own in zip(points, lints, strict=True)
    ]


def _models(variants: Sequence[Variant]) -> tuple[Candidate, ...]:
    return tuple(each.candidate for each in variants)


def _without_densities(plan: Plan, pool: Pool) -> Estimate:
    try:
        return estimate_observed(Workers(pool, plan), plan.shared_data, None)[0]
    except FitError as error:
        evidence = [Evidence(estimate=math.nan) for _ in plan.models]
        return Estimate(plan.estimator.method, evidence, warnings=[str(error)])


class _Shift(NamedTuple):
    """By how much rescaling has changed a prior's log mass."""

    estimate: float = 0.0
    error: float = 0.0


def _mass_shift(variant: Variant, linted: dict[Variant, LintedModel]) -> _Shift | None:
    """Returns None if that is unknown."""
    if not variant.original:
        return _Shift()
    if variant.mass == "lost":
        return None
    is_kept = variant.mass == "kept"
    new, old = linted[variant], linted[variant.original]
    if not (new.prior.mass and old.prior.mass and new.prior.improper == old.prior.improper):
        return _Shift() if is_kept else None
    change = new.prior.mass.estimate - old.prior.mass.estimate
    if new.likelihood.log_mass is not None and old.likelihood.log_mass is not None:
        change += new.likelihood.log_mass - old.likelihood.log_mass  # A constant may count there.
    if is_kept and abs(change) < _CLEAR * math.hypot(mass_error(new), mass_error(old)):
        return _Shift()
    return _Shift(change, math.hypot(new.prior.mass.mcse or 0, old.prior.mass.mcse or 0))


def _shifted_model(model: LintedModel, shift: _Shift | None) -> LintedModel:
    if not (shift and shift.estimate and (mass := model.prior.mass)):
        return model
    mended = mass.model_copy(update={"estimate": mass.estimate - shift.estimate})
    return replace(model, prior=replace(model.prior, mass=mended))


def _shifted_fit(variant: Variant, fit: Fit, shift: _Shift | None) -> Fit:
    evidence = fit.evidence
    if shift is None:
        update: dict[str, object] = {"own_warnings": [*evidence.own_warnings, _UNKNOWN_MASS]}
    elif shift.estimate:
        update = {
            "estimate": evidence.estimate - shift.estimate,
            "mcse": math.hypot(evidence.mcse or 0, shift.error),
            "notes": [*evidence.notes, _RENORMALISED.format(variant.candidate.name)],
        }
    else:
        return fit
    return replace(fit, evidence=evidence.model_copy(update=update))
