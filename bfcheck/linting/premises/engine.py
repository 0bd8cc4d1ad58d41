"""The premise that the engine gives the density which the program states."""

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.premises.grounds import Grounds, NotShown, Shown
from bfcheck.linting.rule import Comparison


def grounds(model: LintedModel, comparison: Comparison) -> Grounds:
    found = model.engine
    if found.agreed:
        other = "CmdStan" if found.by_cmdstan else "A second evaluator"
        where = "at the posterior" if found.at_posterior else "at random points"
        return Shown(f"{other} agrees {where}.")
    why = found.obstacle or "a second evaluator gives another one"
    fix = (
        "Install CmdStan, which can confirm it: `bfcheck doctor` says how."
        if found.needs_cmdstan
        else "Check the program."
    )
    message = f"The density of {model.name} could not be confirmed: {why}. {fix}"
    return NotShown(found.place or model.model_block, message)
