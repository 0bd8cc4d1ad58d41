"""What lint says of one model's log evidence, where no constant can cancel."""

from bfcheck.base.text import listed
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.observations import outcome_names
from bfcheck.linting.result import apply_rules
from bfcheck.linting.rule import Comparison
from bfcheck.linting.rules.prior_mass import advice_on_mass
from bfcheck.stan.language.coordinates import parameter_of

_LEVEL = 0.001


def remarks_on(model: LintedModel) -> tuple[list[str], list[str]]:
    """Returns the reasons not to trust the log evidence, and notes such as what was not checked."""
    result = apply_rules(model.name, Comparison([model], _LEVEL, drops_constants=False))
    warnings = [each.sentence for each in result.findings if each.undermines]
    notes = [
        each.sentence
        for each in result.findings
        if not each.undermines and (each.severity == "warning" or each.rule == "not_checked")
    ]
    prior, likelihood = model.prior, model.likelihood
    if prior.improper:
        names = listed([f"`{name}`" for name in dict.fromkeys(map(parameter_of, prior.improper))])
        warnings.append(
            f"the prior of {names} is flat or improper, so the log evidence is arbitrary"
        )
    elif prior.did_not_settle and model.unusual_priors:
        warnings.append("the prior could not be sampled, and may be improper or lack a constant")
    elif advice := advice_on_mass(model, _LEVEL):
        assert prior.mass
        warnings.append(
            f"the prior has log mass {prior.mass.estimate:.2f}, not 0, and the log evidence "
            f"is off by as much. {advice[1]}"
        )
    if likelihood.varies or (likelihood.log_mass is not None and not likelihood.is_normalised):
        warnings.append(
            f"the likelihood does not integrate to 1 over {outcome_names(model)}: it lacks a "
            "constant or a Jacobian"
        )
    return warnings, notes
