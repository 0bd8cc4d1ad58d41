"""The premise that a likelihood has mass 1 over the outcome."""

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.premises.grounds import Grounds, NotShown, Shown
from bfcheck.linting.rule import Comparison


def grounds(model: LintedModel, comparison: Comparison) -> Grounds:
    found = model.likelihood
    if found.log_mass is not None:
        return Shown("Its mass is 1.")
    why = found.obstacle or "bfcheck cannot integrate it over the observations"
    message = f"The mass of the likelihood of {model.name} could not be measured: {why}."
    return NotShown(model.likelihood_place, message)
