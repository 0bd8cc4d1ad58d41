"""Chooses the distribution of each model's true parameters: its prior, or a posterior."""

from collections.abc import Sequence
from dataclasses import replace

from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.base import Request
from bfcheck.estimators.bridge import Bridge
from bfcheck.models.derived.derivation import Derivation, ParameterSource
from bfcheck.models.derived.prior import has_exact_draws
from bfcheck.models.priors.fixing import given_values
from bfcheck.parallel.heartbeat import announce
from bfcheck.records.evidence import Evidence
from bfcheck.simulate.chains import with_stride
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.workflows.deriving.likelihoods import BeyondTheLikelihood

_FIRST_MCSE = 0.01
_WRITE_SIMULATOR = (
    "To draw the parameters yourself, run `bfcheck init` on the programs without `--data`."
)


def priors_of(workers: Workers, derivation: Derivation) -> list[ParameterSource | None]:
    """Returns None for a prior that is improper."""
    return workers.map(_prior, range(len(derivation.data)), derivation)


def _prior(session: Session, derivation: Derivation, index: int) -> ParameterSource | None:
    plan, reading = session.plan, derivation.likelihoods[index].reading
    model, data, name = plan.stan_models[index], derivation.data[index], plan.names[index]
    announce(f"drawing the parameters of {name}", plan.timeout)
    prior = given_values(model.rewritten(reading.prior), data, plan.true_values[index])
    if not model.parameters or has_exact_draws(prior, data):
        return ParameterSource(prior, data)
    if prior.non_centred().improper_coordinates(data):
        return None
    for term in reading.prior_terms:
        if reading.terms.is_mixture(term):
            why = "this prior cannot be drawn from exactly, and NUTS may miss a part of the mixture"
            raise BeyondTheLikelihood(
                f"no simulator can be derived: {why}", *reading.terms.place(term), _WRITE_SIMULATOR
            )
    try:
        return sampled(session, ParameterSource(prior, data), index)
    except FitError as error:
        raise BeyondTheLikelihood(
            f"no simulator can be derived: the prior of {name} cannot be sampled: {error}",
            *model.source.place_of_block("parameters"),
            f"Check that it is proper, and not implausibly wide. {_WRITE_SIMULATOR}",
        ) from None


def sampled(session: Session, source: ParameterSource, index: int) -> ParameterSource:
    """Returns the source with its stride, on the engine that compiles nothing if possible."""
    plan, model = session.plan, source.model.non_centred()
    try:
        (quick := replace(model, engine="embedded")).bind(source.data, 1)
    except InputError:
        quick = model
    return with_stride(replace(source, model=quick), plan.names[index], plan.timeout)


def evidence_of(workers: Workers, sources: Sequence[ParameterSource]) -> list[Evidence]:
    """Bridge-samples the data that the parameters are conditioned on. Raises `FitError`."""
    plan = workers.plan
    models = [
        replace(candidate, stan=source.model, data=source.data)
        for candidate, source in zip(plan.models, sources, strict=True)
    ]
    if plan.is_design or plan.audit.spec.constants == "full":
        models = [each.with_all_constants() for each in models]
    fits = Bridge("bridge").fit_all(workers, models, Request({}, "first", _FIRST_MCSE), plan.seed)
    evidence = [each.evidence for each in fits]
    for name, each in zip(plan.names, evidence, strict=True):
        if each.warnings:
            raise FitError(f"the evidence of {name} cannot be trusted: {each.warnings[0]}")
    return evidence
