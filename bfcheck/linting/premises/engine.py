"""The premise that the engine gives the density which the program states."""

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.premises.grounds import Grounds, NotShown, Shown
from bfcheck.linting.rule import Comparison


def grounds(model: LintedModel, comparison: Comparison) -> Grounds:
    found = model.engine
    if found.agreed:
        return Shown(f"A second evaluator agrees at {found.agreed} posterior draws.")
    message = f"The density of {model.name} could not be confirmed: {found.obstacle}."
    return NotShown(model.model_block, message)
