"""Chooses the distribution of each model's true parameters: its prior, or a posterior."""

from collections.abc import Sequence
from dataclasses import replace

from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.base import Request
from bfcheck.estimators.bridge import Bridge
from bfcheck.inputs.schema import Estimator
from bfcheck.models.derived.derivation import Derivation, ParameterSource
from bfcheck.models.derived.likelihood import Underivable
from bfcheck.models.derived.prior import has_exact_draws
from bfcheck.models.priors.fixing import given_values
from bfcheck.parallel.heartbeat import announce
from bfcheck.records.evidence import Evidence
from bfcheck.simulate.chains import with_stride
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers

_FIRST_MCSE = 0.01
_WRITE_SIMULATOR = (
    "To draw the parameters yourself, run `bfcheck init` on the programs without `--data`."
)


def priors_of(workers: Workers, derivation: Derivation) -> list[ParameterSource | None]:
    """Returns None for a prior that is improper."""
    return workers.map(_prior, range(len(derivation.data)), derivation)


def _prior(session: Session, derivation: Derivation, index: int) -> ParameterSource | None:
    audit, reading = session.audit, derivation.likelihoods[index].reading
    model, data, name = audit.stan_models[index], derivation.data[index], audit.names[index]
    announce(f"drawing the parameters of {name}", audit.timeout)
    prior = given_values(model.rewritten(reading.prior), data, audit.models[index].true_values)
    if not model.parameters or has_exact_draws(prior, data):
        return ParameterSource(prior, data)
    if prior.non_centred().improper_coordinates(data):
        return None
    for term in reading.prior_terms:
        if reading.terms.is_mixture(term):
            why = "this prior cannot be drawn from exactly, and NUTS may miss a part of the mixture"
            raise Underivable(
                f"no simulator can be derived: {why}", *reading.terms.place(term), _WRITE_SIMULATOR
            )
    try:
        return sampled(session, ParameterSource(prior, data), index)
    except FitError as error:
        raise Underivable(
            f"no simulator can be derived: the prior of {name} cannot be sampled: {error}",
            *model.source.place_of_block("parameters"),
            f"Check that it is proper, and not implausibly wide. {_WRITE_SIMULATOR}",
        ) from None


def sampled(session: Session, source: ParameterSource, index: int) -> ParameterSource:
    """Returns the source with its stride, on the engine that compiles nothing if possible."""
    audit, model = session.audit, source.model.non_centred()
    try:
        (quick := replace(model, engine="embedded")).bind(source.data, 1)
    except InputError:
        quick = model
    return with_stride(replace(source, model=quick), audit.names[index], audit.timeout)


def evidence_of(workers: Workers, sources: Sequence[ParameterSource]) -> list[Evidence]:
    """Bridge-samples the data that the parameters are conditioned on. Raises `FitError`."""
    audit = workers.audit
    models = (
        replace(candidate, stan=source.model, data=source.data)
        for candidate, source in zip(audit.models, sources, strict=True)
    )
    plain = Estimator(modes=audit.spec.estimator.modes or "off", cross_check=False)
    first = replace(
        audit, models=tuple(models), spec=audit.spec.model_copy(update={"estimator": plain})
    )
    request = Request({}, "first", _FIRST_MCSE)
    evidence = Bridge("bridge").estimate_alone(Workers(workers.pool, first), request).evidence
    for name, each in zip(audit.names, evidence, strict=True):
        if each.warnings:
            raise FitError(f"the evidence of {name} cannot be trusted: {each.warnings[0]}")
    return evidence
