"""The premise that a prior has mass 1, and does not depend on the outcome."""

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.premises.grounds import Grounds, NotShown, Shown
from bfcheck.linting.rule import Comparison
from bfcheck.linting.rules.prior_mass import comparable


def grounds(model: LintedModel, comparison: Comparison) -> Grounds:
    if any(model is each for each in comparable(comparison.models)):
        return Shown("Its mass is 1.")
    why = model.prior.obstacle or "part of it is improper."
    message = f"The mass of the prior of {model.name} could not be measured: {why}"
    return NotShown(model.prior.place or model.model_block, message)
