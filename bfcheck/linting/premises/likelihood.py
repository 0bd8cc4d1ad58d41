"""The premise that a likelihood has mass 1 over the outcome, or a constant that all models have."""

from collections.abc import Iterator

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.measured.likelihood import LikelihoodMeasurement
from bfcheck.linting.observations import share_a_constant
from bfcheck.linting.premises.grounds import Grounds, NotShown, Shown
from bfcheck.linting.rule import Comparison

_LARGEST_ERROR = 0.05
_WHAT_HELPS = "One of Stan's own distributions, of each observation in turn, can be measured."


def grounds(model: LintedModel, comparison: Comparison) -> Grounds:
    found, subject = model.likelihood, f"The mass of the likelihood of {model.name}"
    if not found.method or found.log_mass is None:
        why = found.obstacle or "bfcheck cannot integrate it over the observations"
        message = f"{subject} could not be measured: {why}. {_WHAT_HELPS}"
        return NotShown(found.place or model.likelihood_place, message)
    if found.error > _LARGEST_ERROR:
        message = f"{subject} could be measured only to within {found.error:.2f}. {_WHAT_HELPS}"
        return NotShown(model.likelihood_place, message)
    if found.is_normalised:
        opening = "Its mass is 1."
    elif not comparison.counts_constants:
        opening = "Its mass is a constant, which changes no simulation."
    elif share_a_constant(comparison.pairs) and len(comparison.pairs) == len(comparison.models) - 1:
        opening = f"Its log mass is {found.log_mass:.2f} in every model, which cancels."
    else:
        message = f"{subject} is not 1, and not every model was shown to lack the same."
        return NotShown(model.likelihood_place, message)
    return Shown(" ".join([opening, *_harmless(found)]))


def _harmless(found: LikelihoodMeasurement) -> Iterator[str]:
    if found.weights:
        yield f"The weights in `{found.weights}` are taken as frequencies."
    if found.floor:
        yield "Its floor does not bind on these data."
    if found.far_from_fit:
        yield "It is larger only far from the posterior."
    if found.beyond_bounds is not None:
        yield "The outcome's bounds only check the input."
