"""The rule that every model's likelihood is a density on the same scale."""

from collections.abc import Iterator

import numpy as np

from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.measured.likelihood import Score
from bfcheck.linting.observations import Match, integration_error, outcome_names
from bfcheck.linting.rule import Comparison, Rule
from bfcheck.records.lint import Finding

_SAME_SCORE = Score(mean=0.6, sd=0.3)
"""A half-normal prior is 0.8 and 0.4 from a normal one. Monte Carlo error is about 0.05."""


def lacks_jacobian(model: LintedModel) -> bool:
    found = model.likelihood
    is_measured = found.varies or found.log_mass is not None
    likelihood = model.factorisation.likelihood
    return (
        likelihood.is_rescaled
        and "lpdf" in likelihood.suffixes
        and is_measured
        and not found.is_normalised
    )


def _findings(comparison: Comparison) -> Iterator[Finding]:
    for model, baseline, match in comparison.pairs:
        if match.kind == "regrouped" and match.shift and abs(match.shift) >= NEGLIGIBLE:
            yield _regrouped(model, baseline, match.shift)
        elif match.kind == "same":
            yield from _tests_a_summary(model, baseline)
            for one, other, sign in ((model, baseline, 1), (baseline, model, -1)):
                if found := _on_another_scale(one, other, match, sign):
                    yield found
                    break


def _regrouped(model: LintedModel, baseline: LintedModel, shift: float) -> Finding:
    message = (
        f"{model.name} and {baseline.name} group the same observations differently, as single "
        "trials and binomial counts do, and so their likelihoods have other constants. That "
        f"moves the log BF of {model.name} by {shift:+.2f}. Give both the same form of the data, "
        f"or add `target += {-shift:.4f};` for these data."
    )
    measured_as = {"log_bf_shift": shift, "premise": "sample_space"}
    return model.finding(RULE.name, "error", model.likelihood_place, message, **measured_as)


def _tests_a_summary(model: LintedModel, baseline: LintedModel) -> Iterator[Finding]:
    ours, theirs = model.likelihood.scores, baseline.likelihood.scores
    for summary in sorted(ours.keys() & theirs.keys()):
        gaps = np.abs(np.subtract(ours[summary], theirs[summary]))
        if not np.all(gaps < _SAME_SCORE):
            message = (
                f"{model.name} and {baseline.name} seem to differ in the {summary} that they "
                f"allow {outcome_names(model)}, but both standardise it by its own {summary}. The "
                "data then say nothing about that. Standardise by fixed numbers, or not at all."
            )
            yield model.doubt(RULE.name, model.likelihood_place, message, premise="sample_space")


def _on_another_scale(
    model: LintedModel, other: LintedModel, match: Match, sign: int
) -> Finding | None:
    ours, theirs = model.factorisation.likelihood, other.factorisation.likelihood
    name, place, outcome = model.name, model.likelihood_place, outcome_names(model)
    agree = match.shift is not None and abs(match.shift) < NEGLIGIBLE
    if lacks_jacobian(model) and not agree:
        shift = None if match.shift is None else sign * match.shift
        size = f" That moves its log BF by {shift:+.2f}." if shift else ""
        message = (
            f"{name} gives a density to a transformation of {outcome} without its Jacobian, so "
            f"its evidence does not compare with that of {other.name}.{size} Add the log of the "
            "absolute derivative for each observation. For example, that is "
            "`target += -sum(log(y));` for `log(y)`, twice that for `1 / y`, and "
            "`target += N * log(c);` for `c * y`."
        )
        if shift is None and not other.likelihood.is_normalised:
            return None if model.likelihood.varies else model.doubt(RULE.name, place, message)
        measured_as = {"log_bf_shift": shift, "shift_mcse": integration_error(model, other)}
        return model.finding(RULE.name, "error", place, message, **measured_as)
    if ours.standardises and not theirs.standardises:
        message = (
            f"{name} centres or scales {outcome} by its own mean or spread, and {other.name} "
            "does not, so its priors depend on the data. Use fixed numbers, or do the same in both."
        )
        return model.doubt(RULE.name, place, message, premise="sample_space")
    is_whole = theirs.densities and not (other.likelihood.is_truncated or theirs.steps)
    families = (each.built_in for each in theirs.densities)
    is_bounded = all(each and each.limits and not each.is_discrete for each in families)
    is_alike = {each.family for each in ours.densities} & {each.family for each in theirs.densities}
    if (
        model.likelihood.is_truncated
        and is_whole
        and other.likelihood.added is not None
        and other.likelihood.beyond_bounds is None
        and (is_alike or not is_bounded)
    ):
        message = (
            f"{name} truncates {outcome}, and {other.name} does not. If values beyond the limit "
            f"could not have been observed, truncate them in {other.name} too."
        )
        return other.doubt(RULE.name, other.likelihood_place, message, premise="sample_space")
    return None


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    pairs = (each for each in comparison.pairs if each[2].kind in ("same", "regrouped"))
    return any(model is one or model is other for one, other, _ in pairs)


RULE = Rule("outcome_scale", "same outcome", "likelihood", _findings, _applies_to)
