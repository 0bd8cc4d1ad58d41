"""Chooses the distribution of each model's true parameters, where its prior is proper."""

from bfcheck.base.errors import FitError
from bfcheck.models.derived.derivation import Derivation
from bfcheck.models.parameter_source import ParameterSource
from bfcheck.models.priors.fixing import given_values
from bfcheck.models.stan import StanModel
from bfcheck.parallel.heartbeat import announce
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.workflows.deriving.likelihoods import BeyondTheLikelihood

_WRITE_SIMULATOR = (
    "To draw the parameters yourself, run `bfcheck init` on the programs without `--data`."
)


def priors_of(workers: Workers, derivation: Derivation) -> list[ParameterSource[StanModel] | None]:
    """Returns None for a prior that is improper."""
    found = workers.outcomes(_prior, range(len(derivation.data)), derivation)
    if None in found:
        # A child with a bound can hide that its scale is improper. No prior is drawn from anyway.
        found = [None if isinstance(each, BeyondTheLikelihood) else each for each in found]
    return list(map(workers.result, found))


def _prior(
    session: Session, derivation: Derivation, index: int
) -> ParameterSource[StanModel] | None:
    plan, reading = session.plan, derivation.likelihoods[index].reading
    model, data, name = plan.stan_models[index], derivation.data[index], plan.names[index]
    announce(f"drawing the parameters of {name}", plan.timeout)
    prior = given_values(model.rewritten(reading.prior), data, plan.true_values[index])
    if (source := ParameterSource(prior, data)).can_be_exact:
        return source
    if prior.improper_coordinates(data):
        return None
    for factor in reading.factorisation.prior_factors:
        if factor.is_mixture:
            why = "this prior cannot be drawn from exactly, and NUTS may miss a part of the mixture"
            raise BeyondTheLikelihood(
                f"no simulator can be derived: {why}", *factor.place, _WRITE_SIMULATOR
            )
    try:
        return ParameterSource(prior.on_quickest_engine(data), data).by_nuts()
    except FitError as error:
        raise BeyondTheLikelihood(
            f"no simulator can be derived: the prior of {name} cannot be sampled: {error}",
            *model.source.place_of_block("parameters"),
            f"Check that it is proper, and not implausibly wide. {_WRITE_SIMULATOR}",
        ) from None
