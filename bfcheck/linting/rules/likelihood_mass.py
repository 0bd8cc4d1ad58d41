"""The rule that each likelihood integrates to 1 over its observations."""

from collections.abc import Iterator

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.observations import Match, integration_error, outcome_names
from bfcheck.linting.rule import Comparison, Rule
from bfcheck.linting.rules.outcome_scale import lacks_jacobian
from bfcheck.records.lint import Finding

_USUAL_CAUSES = (
    "Check it for a missing constant, mixture weight or truncation, or use one of Stan's own "
    "distributions."
)
_VARYING_CAUSES = (
    "Check it for a missing truncation, Jacobian or mixture weight. After a hurdle, the other part "
    "must be truncated at 0."
)
_CUT = (
    "The outcome's declared bounds cut the distribution off. If no value beyond them can occur, "
    "truncate it with `T[L, U]`, or subtract its `_lccdf`. If they only check the input, "
    "remove them."
)


def _findings(comparison: Comparison) -> Iterator[Finding]:
    pairs = comparison.pairs
    for model in comparison.models:
        yield from _of_one_model(model, comparison)
    for model, baseline, match in pairs:
        is_explained = (lacks_jacobian(x) or x.likelihood.missing for x in (model, baseline))
        if match.kind == "same" and not any(is_explained):
            yield from _compared(model, baseline, match)
    for model in comparison.models:
        found = model.likelihood
        if found.counts and found.log_mass is None and not found.varies:
            why = found.obstacle or "bfcheck cannot integrate it over the observations"
            message = f"The constants in the likelihood of {model.name} were not checked: {why}."
            yield model.finding("not_checked", "note", model.likelihood_place, message)
    if pairs and all(
        match.kind == "same" and abs(match.shift or 0) < NEGLIGIBLE for *_, match in pairs
    ):
        yield from _shared(comparison)


def _of_one_model(model: LintedModel, comparison: Comparison) -> Iterator[Finding]:
    found, names = model.likelihood, outcome_names(model) or "its outcome"
    if found.has_idle_bounds:
        message = (
            f"The bounds of {names} cut off part of the likelihood of {model.name}, but hardly "
            "anything that the fitted model predicts. So they were taken as checks of the input, "
            "and not as a truncation."
        )
        yield model.finding(RULE.name, "note", model.likelihood_place, message)
    has_other_error = lacks_jacobian(model) and any(
        each.likelihood.is_normalised for each in comparison.models
    )
    if found.missing and not has_other_error:
        least, most, place, is_cut = found.missing
        message = (
            f"The likelihood of {model.name} does not integrate to 1 over {names}: at draws from "
            f"the prior, its log mass runs from {least:.2f} to {most:.2f}. A factor that changes "
            f"with the parameters does not cancel. {_CUT if is_cut else _VARYING_CAUSES}"
        )
        yield model.finding(RULE.name, "error", place, message, changes_shape=True)


def _compared(model: LintedModel, baseline: LintedModel, match: Match) -> Iterator[Finding]:
    if match.shift is None:
        for one, other in ((model, baseline), (baseline, model)):
            if _is_off(one) and not (one.likelihood.varies and other.likelihood.varies):
                yield one.doubt(RULE.name, one.likelihood_place, f"{_opening(one)} {_USUAL_CAUSES}")
                return
    elif abs(match.shift) >= NEGLIGIBLE:
        # A term can depend on the data, and be 0 wherever the integral has its mass.
        opening = (
            f"On these data, the likelihood of {model.name} has another constant than that of "
            f"{baseline.name}."
            if model.likelihood.is_normalised
            else _opening(model)
        )
        message = (
            f"{opening} That moves its log BF over {baseline.name} by {match.shift:+.2f}. "
            f"{_USUAL_CAUSES}"
        )
        # A constant among the prior's terms may be the one that the likelihood lacks.
        if not model.prior.mass and not all(
            factor.inputs for factor in model.factorisation.having("prior")
        ):
            yield model.doubt(RULE.name, model.likelihood_place, message)
        else:
            error = integration_error(model, baseline)
            measured_as = {"log_bf_shift": match.shift, "shift_mcse": error}
            yield model.finding(RULE.name, "error", model.likelihood_place, message, **measured_as)


def _shared(comparison: Comparison) -> Iterator[Finding]:
    model = comparison.models[0]
    if any(each.likelihood.missing for each in comparison.models):
        return
    if all(each.likelihood.varies for each in comparison.models):
        message = (
            f"No model's likelihood integrates to 1 over {outcome_names(model)}, so each log "
            "evidence is off. Whether they all lack the same constant was not checked."
        )
        yield model.finding("not_checked", "note", model.likelihood_place, message)
    elif all(_is_off(each) and not each.likelihood.varies for each in comparison.models):
        message = (
            f"{_opening(model)} Every model lacks the same, so the Bayes factor is right, but "
            "each log evidence is off."
        )
        yield model.finding(RULE.name, "note", model.likelihood_place, message)


def _is_off(model: LintedModel) -> bool:
    found = model.likelihood
    return found.varies or (found.log_mass is not None and not found.is_normalised)


def _opening(model: LintedModel) -> str:
    found, subject = model.likelihood, f"The likelihood of {model.name}"
    if found.log_mass is None or found.is_partial:
        return f"{subject} does not integrate to 1 over {outcome_names(model)}."
    return f"{subject} has log mass {found.log_mass:.2f} over {outcome_names(model)}, not 0."


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    found = model.likelihood
    return bool(found.counts) and found.log_mass is not None


RULE = Rule("likelihood_mass", "likelihood mass", "likelihood", _findings, _applies_to)
