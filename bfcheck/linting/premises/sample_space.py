"""The premise that the models give a density to the same random quantities."""

from bfcheck.linting.premises.grounds import Grounds, NotShown, Shown
from bfcheck.linting.rule import Comparison


def grounds(comparison: Comparison) -> Grounds:
    for model in comparison.models:
        if model.likelihood.counts is None:
            message = f"What {model.name} explains is not known: {model.likelihood.obstacle}."
            return NotShown(model.likelihood_place, message)
    return Shown("The models explain the same observations.")
