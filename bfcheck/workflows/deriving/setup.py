"""The steps that give an audit its derived simulator."""

from dataclasses import replace

from bfcheck.base.errors import FitError
from bfcheck.base.text import listed
from bfcheck.inputs.audit import ModelSet
from bfcheck.models.derived.likelihood import Underivable
from bfcheck.records.evidence import Evidence
from bfcheck.simulate.workers import Workers
from bfcheck.stan.brms.code import special_features
from bfcheck.workflows.deriving.description import fixed_outcomes
from bfcheck.workflows.deriving.first_rows import on_first_rows
from bfcheck.workflows.deriving.likelihoods import (
    BeyondTheLikelihood,
    with_room_for_simulations,
)
from bfcheck.workflows.deriving.outcomes import derive_outcomes
from bfcheck.workflows.deriving.parameters import priors_of
from bfcheck.workflows.deriving.vague_priors import after_trials
from bfcheck.workflows.posterior_sbc import first_evidence


def with_derived_simulator(
    workers: Workers, *, fitting: bool = True
) -> tuple[Workers, list[Evidence]]:
    """Also returns each model's evidence of any data that its parameters are conditioned on.

    `fitting` says that bfcheck itself will fit the simulated data.
    """
    workers.check_models()
    try:
        return _derived(workers, fitting)
    except Underivable as refusal:
        raise naming_brms_features(refusal, workers.plan) from None


def naming_brms_features(refusal: Underivable, models: ModelSet) -> Underivable:
    """Adds what the formula has, since a line of brms's program says little to its user."""
    if isinstance(refusal, BeyondTheLikelihood):
        return refusal
    for model in models.stan_models:
        if model.brms and model.file == refusal.file:
            family = [f"the family `{model.brms.family}`"] if model.brms.family else []
            if features := special_features(model.source) or family:
                why = f"this brms model has {listed(features)}, and {refusal.why}"
                fix = f"`bfcheck bf` and `bfcheck lint` need no simulator. {refusal.fix}"
                return Underivable(why, refusal.file, refusal.line, fix)
    return refusal


def _derived(workers: Workers, fitting: bool) -> tuple[Workers, list[Evidence]]:
    with workers.progress.reminders(lambda: f"{workers.plan.name}: deriving the simulator"):
        plan, derivation = derive_outcomes(workers.local, fitting=fitting)
        plan, evidence = with_room_for_simulations(plan, derivation), list[Evidence]()
        local = Workers(workers.pool.local, plan)
        priors = priors_of(local, derivation)
        if proper := [each for each in priors if each]:
            if None in priors:
                model = plan.stan_models[priors.index(None)]
                place = model.source.place_of_block("parameters")
                why = "nothing can be drawn from this improper prior, which other models lack"
                raise BeyondTheLikelihood(why, *place, "Give every parameter a proper prior.")
            derivation = replace(derivation, sources=tuple(proper))
            try:
                evidence = first_evidence(local, proper) if fixed_outcomes(derivation) else []
            except FitError as error:
                raise local.input_error(error) from None
        else:
            derivation, evidence = on_first_rows(local, derivation)
        derivation = after_trials(local, derivation)
    return Workers(workers.pool, replace(plan, derivation=derivation)), evidence
