"""Derives how the outcome is observed: as it is drawn, censored, or standardised by itself."""

from dataclasses import replace

from bfcheck.inputs.audit import is_same
from bfcheck.models.censoring.kinds import CensoredRows
from bfcheck.models.censoring.reading import Censoring, read_censoring
from bfcheck.models.derived.derivation import Derivation
from bfcheck.models.derived.likelihood import Underivable, refusal
from bfcheck.models.derived.points import posterior_points
from bfcheck.models.derived.reading import Obstacle
from bfcheck.models.derived.summaries import with_summaries_held
from bfcheck.models.stan import StanModel
from bfcheck.parallel.heartbeat import announce
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.workflows.deriving.likelihoods import BeyondTheLikelihood, derive_likelihoods


def derive_outcomes(workers: Workers, *, fitting: bool = True) -> tuple[Plan, Derivation]:
    """Also returns the plan whose programs are fitted. `fitting` says that bfcheck fits them."""
    plan = workers.plan
    try:
        return plan, derive_likelihoods(workers)
    except Underivable as obstacle:
        may_be_mended = plan.has_all_data and not plan.audit.spec.simulator
        if isinstance(obstacle, BeyondTheLikelihood) or not may_be_mended:
            raise
        if any(each.factorisation.likelihood.standardises for each in plan.stan_models):
            found = _standardised(workers, fitting)
        else:
            found = derive_censored(workers)
        if not found:
            raise
        return found


def _standardised(workers: Workers, fitting: bool) -> tuple[Plan, Derivation] | None:
    """Standardised values lie on a sphere, where the programs' densities are no distribution.

    With fixed numbers they are one, and on the user's data nothing has changed. Other software
    would standardise each data set anew, so only bfcheck's own fits can be audited in this way.
    """
    plan = workers.plan
    if plan.estimator.is_trained or not (
        plan.is_design or (fitting and plan.estimator.uses_densities)
    ):
        return None
    programs = workers.map(_held, range(len(plan.models)))
    if not all(programs):
        return None
    pairs = zip(plan.models, programs, strict=True)
    held = replace(plan, models=tuple(replace(model, stan=each) for model, each in pairs))
    derivation = replace(derive_likelihoods(Workers(workers.pool, held)), holds_summaries=True)
    return plan if plan.is_design else held, derivation


def _held(session: Session, index: int) -> StanModel | None:
    candidate = session.plan.models[index]
    announce(f"deriving the simulator of {candidate.name}", candidate.timeout)
    return with_summaries_held(candidate.program, candidate.data)


def derive_censored(workers: Workers) -> tuple[Plan, Derivation] | None:
    plan, found = workers.plan, workers.map(_censoring, range(len(workers.plan.models)))
    if not (first := found[0]) or not all(found):
        return None
    for model, each in zip(plan.stan_models, filter(None, found), strict=True):
        if not _are_alike(each.rows, first.rows):
            why = f"this program reads the censored rows otherwise than {plan.names[0]} does"
            raise refusal(Obstacle(why, model.factorisation.likelihood.factors[0].place))
    models = tuple(
        replace(model, stan=each.model, data=model.data | each.data)
        for model, each in zip(plan.models, filter(None, found), strict=True)
    )
    uncensored = Workers(workers.pool, replace(plan, models=models))
    derivation = derive_likelihoods(uncensored, frozenset([first.time]))
    if any(each.varies or each.is_sequential for each in derivation.likelihoods):
        return None
    return plan, replace(derivation, censored=first.rows)


def _censoring(session: Session, index: int) -> Censoring | None:
    candidate = session.plan.models[index]
    announce(f"deriving the simulator of {candidate.name}", candidate.timeout)
    fitted = posterior_points(candidate.program, candidate.data)
    return read_censoring(candidate.program, candidate.data, fitted)


def _are_alike(one: CensoredRows, other: CensoredRows) -> bool:
    """Whether both would write the same rows in the same way."""
    if (one.kinds, one.blocks, one.columns) != (other.kinds, other.blocks, other.columns):
        return False
    ours, theirs = (each.written(each.kind_of, *each.bounds) for each in (one, other))
    return all(is_same(values, theirs[name]) for name, values in ours.items())
