"""The faults that another model could cancel, and that put one model's log evidence off."""

from collections.abc import Iterator

from bfcheck.base.text import listed
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.observations import outcome_names
from bfcheck.linting.rules.prior_mass import advice_on_mass
from bfcheck.records.lint import Finding


def findings_of(model: LintedModel, level: float) -> Iterator[Finding]:
    prior, likelihood = model.prior, model.likelihood
    if names := prior.improper_parameters:
        message = (
            f"The prior of {listed([f'`{name}`' for name in names])} is flat or improper, so the "
            "log evidence is arbitrary. Give it a proper prior."
        )
        yield model.finding("flat_prior", "error", model.declaration_of(names[0]), message)
    elif prior.mass and (advice := advice_on_mass(model, level)):
        message = (
            f"The prior has log mass {prior.mass.estimate:.2f}, not 0, and the log evidence "
            f"is off by as much. {advice[1]}"
        )
        yield model.finding("prior_mass", "error", advice[0], message)
    is_off = likelihood.varies or (likelihood.log_mass is not None and not likelihood.is_normalised)
    if is_off and not likelihood.missing:
        message = (
            f"The likelihood does not integrate to 1 over {outcome_names(model)}: it lacks a "
            "constant or a Jacobian."
        )
        yield model.finding("likelihood_mass", "error", model.likelihood_place, message)
