"""The rule that each likelihood integrates to 1 over its observations."""

import math
from collections.abc import Iterator

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.observations import Match, integration_error, outcome_names, share_a_constant
from bfcheck.linting.rule import Comparison, Rule
from bfcheck.linting.rules.outcome_scale import lacks_jacobian
from bfcheck.records.lint import Finding

_USUAL_CAUSES = (
    "Check it for a missing constant, mixture weight or truncation, or use one of Stan's own "
    "distributions."
)
_VARYING_CAUSES = (
    "Check it for a missing truncation, mixture weight or Jacobian, and for a normalising sum that "
    "stops too early. After a hurdle, the other part must be truncated at 0."
)
_SELECTED = (
    "The outcome itself selects which of its values count. If only such values could be observed, "
    "leave the others out of the data, and truncate the distribution with `T[L, U]`."
)


def _findings(comparison: Comparison) -> Iterator[Finding]:
    for model in comparison.models:
        has_other_error = lacks_jacobian(model) and any(
            each.likelihood.is_normalised for each in comparison.models
        )
        if not has_other_error:
            yield from _varying(model, comparison)
        yield from _cut_by_bounds(model, comparison)
        yield from _floored(model)
        if side := model.likelihood.wrong_side:
            message = f"{model.name} {side.why}"
            yield model.fault(
                RULE.name, model.likelihood_place, message, is_certain=side.is_certain
            )
    for model, baseline, match in comparison.pairs:
        if match.kind == "same" and not (lacks_jacobian(model) or lacks_jacobian(baseline)):
            yield from _compared(model, baseline, match)
    first = comparison.models[0]
    is_off = all(x.likelihood.method and not x.likelihood.is_normalised for x in comparison.models)
    if is_off and share_a_constant(comparison.pairs):
        message = (
            f"{_opening(first)} Every model lacks the same, so the Bayes factor is right, but "
            "each log evidence is off."
        )
        yield first.finding(RULE.name, "note", first.likelihood_place, message)


def _varying(model: LintedModel, comparison: Comparison) -> Iterator[Finding]:
    found = model.likelihood
    opening = f"The likelihood of {model.name} does not integrate to 1 over {_names(model)}"
    # Simulations come from all over the prior, so to them no part of it is harmless.
    if missing := found.missing or (None if comparison.is_observed else found.far_from_fit):
        least, most, place, is_selected = missing
        causes = _SELECTED if is_selected else _VARYING_CAUSES
        message = (
            f"{opening}: its log mass runs from {least:.2f} to {most:.2f} as the parameters "
            f"change, and such a factor does not cancel. {causes}"
        )
        yield model.finding(RULE.name, "error", place, message, changes_shape=True)
    elif found.varies:
        why = f": {found.obstacle}" if found.place and not found.is_by_hand else ""
        place = found.place or model.likelihood_place
        yield model.doubt(RULE.name, place, f"{opening}{why}. {_VARYING_CAUSES}")


def _cut_by_bounds(model: LintedModel, comparison: Comparison) -> Iterator[Finding]:
    lost, place = model.likelihood.beyond_bounds, model.likelihood_place
    if lost is None:
        return
    opening = f"The bounds of {_names(model)} cut off part of the likelihood of {model.name}"
    if lost <= NEGLIGIBLE:
        message = f"{opening}, but hardly anything that the fitted model predicts."
        yield model.finding(RULE.name, "note", place, message)
        return
    size = f", {lost:.2f} of its log mass at the posterior" if math.isfinite(lost) else ""
    truncate = "truncate it with `T[L, U]`, or subtract its `_lccdf`"
    if others := [each.name for each in comparison.models if each.likelihood.is_truncated]:
        message = f"{opening}{size}. {others[0]} is truncated, so {truncate}."
        yield model.finding(RULE.name, "error", place, message, changes_shape=True)
    else:
        message = (
            f"{opening}{size}. That has two readings. If no value beyond the bounds can occur, "
            f"{truncate}. If they only check the input, the program is right: remove them."
        )
        yield model.doubt(RULE.name, place, message)


def _floored(model: LintedModel) -> Iterator[Finding]:
    floor = model.likelihood.floor
    if floor and floor.effect > NEGLIGIBLE:
        size = f", and adds at least {floor.effect:.2f} to its log evidence"
        message = (
            f"The floor of {floor.value:g} in the likelihood of {model.name} binds on these data"
            f"{size if math.isfinite(floor.effect) else ''}. Remove it, and work with logarithms. "
            "If it is there for outliers, give them a component of a mixture."
        )
        yield model.finding(RULE.name, "error", model.likelihood_place, message, changes_shape=True)


def _compared(model: LintedModel, baseline: LintedModel, match: Match) -> Iterator[Finding]:
    if match.shift is None or abs(match.shift) < NEGLIGIBLE:
        return
    if model.likelihood.varies or baseline.likelihood.varies:
        return
    message = (
        f"{_opening(model)} That moves its log BF over {baseline.name} by {match.shift:+.2f}. "
        f"{_USUAL_CAUSES}"
    )
    # A constant among the prior's terms may be the one that the likelihood lacks.
    if not model.prior.mass and not all(x.inputs for x in model.factorisation.having("prior")):
        yield model.doubt(RULE.name, model.likelihood_place, message)
    else:
        error = integration_error(model, baseline)
        measured_as = {"log_bf_shift": match.shift, "shift_mcse": error}
        yield model.finding(RULE.name, "error", model.likelihood_place, message, **measured_as)


def _names(model: LintedModel) -> str:
    return outcome_names(model) or "its outcome"


def _opening(model: LintedModel) -> str:
    log_mass, subject = model.likelihood.log_mass, f"The likelihood of {model.name}"
    if log_mass is None or model.likelihood.is_normalised:
        return f"{subject} has a constant that not every model has."
    return f"{subject} has log mass {log_mass:.2f} over {_names(model)}, not 0."


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    return bool(model.likelihood.counts and model.likelihood.method)


RULE = Rule("likelihood_mass", "likelihood mass", "likelihood", _findings, _applies_to)
