"""The rule that every model explains the same observations."""

from collections.abc import Iterator, Sequence

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.linting.brms_findings import dropped_rows, other_responses, same_response
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.observations import Match, are_close, elements, outcome_names
from bfcheck.linting.quantities import differences
from bfcheck.linting.rule import Comparison, Rule
from bfcheck.records.lint import Finding

USE_THE_SAME = (
    "Evidences compare only if every model explains the same observations. Give each the same "
    "rows, on the same scale, and do any transforming in the program, with its Jacobian."
)


def _findings(comparison: Comparison) -> Iterator[Finding]:
    models, found = comparison.models, comparison.pairs
    for finding in dropped_rows(RULE.name, models):
        yield finding
        if finding.severity == "error":
            return
    if differing := other_responses(models):
        model, difference = differing
        yield _differ(model, models, difference)
        return
    for model in models:
        if model.likelihood.counts is None:
            yield from _namesakes_differ(model, models)
    for model, baseline, match in found:
        place, difference = model.likelihood_place, match.difference
        if match.kind == "different":
            yield _differ(model, models, difference, is_logged=match.is_logged)
        elif match.kind == "doubtful":
            message = (
                f"The models seem to explain different observations: {difference}. {USE_THE_SAME}"
            )
            yield model.doubt(RULE.name, place, message)
        elif match.kind != "unknown":
            yield from _other_quantities(model, baseline, match)
    if all(match.kind in ("same", "regrouped") for *_, match in found):
        measured = [each for each in models if each.likelihood.counts]
        yield from (*_skipped_by_all(measured), *_repeated_by_all(measured))


def _other_quantities(model: LintedModel, baseline: LintedModel, match: Match) -> Iterator[Finding]:
    found = differences(model, baseline, is_regrouped=match.has_same_variates)
    if difference := max(found, key=lambda each: each.is_certain, default=None):
        problem, fix, is_certain = difference
        verb = "describe" if is_certain else "seem to describe"
        message = f"The models {verb} different random quantities: {problem}. {fix}"
        yield model.fault(RULE.name, model.likelihood_place, message, is_certain=is_certain)


def _repeated_by_all(models: Sequence[LintedModel]) -> Iterator[Finding]:
    weights = [np.setdiff1d(each.likelihood.flat_counts, [0]) for each in models]
    if not models or any((each == 1).all() for each in weights):
        return
    model, own = models[0], weights[0]
    times = f"{own[0]:g}" if own.size == 1 else f"from {own[0]:g} to {own[-1]:g}"
    opening = f"The programs count each observation in {outcome_names(model)} {times} times."
    if own.size == 1 or not any(each.likelihood.weights for each in models):
        advice = "Look for a statement in a loop that lacks its index, or that is there twice."
        yield model.doubt(RULE.name, model.likelihood_place, f"{opening} {advice}")
    elif _inflates(counts := model.likelihood.flat_counts):
        advice = (
            f"Those are no frequencies, yet they make {counts.sum():,.0f} observations out of "
            f"{counts.size:,}. If they are precisions, put them into the distribution's scale. If "
            "they are survey weights, divide them by their mean."
        )
        yield model.doubt(RULE.name, model.likelihood_place, f"{opening} {advice}")
    else:
        advice = "That is sound if these are frequencies."
        yield model.finding(RULE.name, "warning", model.likelihood_place, f"{opening} {advice}")


def _inflates(counts: Floats) -> bool:
    """Whether they are fractions with a mean above 1, beyond what rounding could give."""
    return not np.allclose(counts, counts.round(), 0, 1e-6) and counts.mean() > 1.01


def _namesakes_differ(model: LintedModel, models: Sequence[LintedModel]) -> Iterator[Finding]:
    """Compares the data alone, for a model whose likelihood could not be measured."""
    for other in models:
        for name in sorted(model.factorisation.outcomes & other.factorisation.outcomes):
            ours, theirs = (np.sort(np.ravel(each.data[name])) for each in (model, other))
            is_certain = not (
                model.factorisation.is_hand_written or other.factorisation.is_hand_written
            )
            if (
                not model.factorisation.known.are_simulated
                and not are_close(ours, theirs)
                and (is_certain or ours.size != theirs.size)
            ):
                difference = (
                    f"`{name}` has other values in {model.name} ({ours.size:,} of them) than in "
                    f"{other.name} ({theirs.size:,})"
                )
                yield _differ(model, models, difference)
                return


def _differ(
    model: LintedModel, models: Sequence[LintedModel], difference: str, *, is_logged: bool = False
) -> Finding:
    problem = f"The models explain different observations: {difference}"
    place = model.likelihood_place
    if model.brms:
        advice = same_response(models, is_logged=is_logged)
        return model.finding(RULE.name, "error", place, f"{problem}. {advice}")
    return model.finding(RULE.name, "error", place, f"{problem}. {USE_THE_SAME}", problem=problem)


def _skipped_by_all(models: Sequence[LintedModel]) -> Iterator[Finding]:
    if not models:
        return
    found = [each.likelihood for each in models]
    totals = [each.flat_counts for each in found]
    # A table of frequencies has rows that count zero times, and the raw data then have none.
    if any(
        np.sum(counts == 0) <= each.censored + 0.5
        for counts, each in zip(totals, found, strict=True)
    ):
        return
    model, counts = models[0], totals[0]
    used = np.count_nonzero(counts) + round(model.likelihood.censored)
    name, own = next(each for each in (model.likelihood.counts or {}).items() if not each[1].all())
    which = (
        "" if model.likelihood.censored else f" None gives a density to {elements(name, own == 0)}."
    )
    opening = (
        f"The programs use {used:,} of the {counts.size:,} observations in "
        f"{outcome_names(model)}.{which}"
    )
    if any(each.skips_on_purpose for each in found):
        message = f"{opening} That is sound if you mean it, as for a first lag or a missing value."
        yield model.finding(RULE.name, "warning", model.likelihood_place, message)
    else:
        advice = "Check the loop, index or condition. If you mean it, take them out of the data."
        yield model.doubt(RULE.name, model.likelihood_place, f"{opening} {advice}")


def _applies_to(model: LintedModel, comparison: Comparison) -> bool:
    pairs = (each for each in comparison.pairs if each[2].kind != "unknown")
    return any(model is one or model is other for one, other, _ in pairs)


RULE = Rule("same_observations", "same observations", "sample_space", _findings, _applies_to)
