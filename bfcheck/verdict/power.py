"""Counts correct, misleading and undecided evidence, and finds the size that is needed."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.base.text import assigned
from bfcheck.records.design import (
    LEVEL,
    POWER,
    Chances,
    Contrast,
    DesignPoint,
    NeededSize,
    series_along,
)
from bfcheck.records.result import Interval
from bfcheck.records.study import Study
from bfcheck.records.wording import chance_text, no_effect_text, size_text
from bfcheck.stats.probabilities import log_inclusion_bf
from bfcheck.stats.shares import share_limits, size_reaching

_MOST_FLAGGED = 0.2
"""The largest share of simulations whose fits may have warnings."""


def design_point(values: Mapping[str, float], study: Study, threshold: float) -> DesignPoint:
    """The models of the study are true in turn."""
    design, evidence = study.design, study.log_evidence
    truth = np.arange(len(study)) % len(design.models)
    is_true = np.eye(len(design.models), dtype=bool)[truth]
    with np.errstate(invalid="ignore"):
        over_best_rival = evidence[is_true] - np.where(is_true, -np.inf, evidence).max(axis=1)

    def by_true_model(support: Floats, models: Iterable[int]) -> dict[str, Chances]:
        return {
            design.models[at]: _outcomes(support, truth == at, study, threshold) for at in models
        }

    pairs, inclusion, everyone = {}, {}, range(len(design.models))
    if len(everyone) > 2:
        for at in everyone[1:]:
            with np.errstate(invalid="ignore"):
                log_bf: Floats = evidence[:, at] - evidence[:, 0]
            pairs[design.models[at]] = by_true_model(np.where(truth, log_bf, -log_bf), (0, at))
    for feature in design.inclusion:
        has_it = np.array(design.having(feature))
        log_bf = log_inclusion_bf(evidence, design.priors, has_it)
        inclusion[feature] = by_true_model(np.where(has_it[truth], log_bf, -log_bf), everyone)
    return DesignPoint(
        values=dict(values),
        by_true_model=by_true_model(over_best_rival, everyone),
        pairs=pairs,
        inclusion=inclusion,
    )


def _outcomes(support: Floats, rows: Bools, study: Study, threshold: float) -> Chances:
    """`support` is the log Bayes factor in favour of the truth."""
    values, total = support[rows & study.completed], int(rows.sum())
    correct, misleading = (int(np.sum(x >= math.log(threshold))) for x in (values, -values))

    def share(count: int) -> Interval:
        low, high = share_limits(count, total - values.size, total, LEVEL)
        return Interval(
            estimate=count / values.size if values.size else math.nan, low=low, high=high
        )

    return Chances(
        correct=share(correct),
        misleading=share(misleading),
        undecided=share(values.size - correct - misleading),
        simulations=total,
        failed=total - values.size,
        flagged=int(study.flagged[rows].sum()),
    )


def needed_sizes(points: Sequence[DesignPoint], axis: str) -> list[NeededSize]:
    found = []
    for series in series_along(points, axis):
        sizes, given = np.array([each.values[axis] for each in series]), series[0].others(axis)
        for comparison, models in series[0].outcomes.items():
            for model in models:
                shares = [each.outcomes[comparison][model].correct for each in series]
                ends = np.array([(x.estimate, x.high, x.low) for x in shares]).T
                estimate, low, high = (size_reaching(sizes, each, POWER) for each in ends)
                found.append(
                    NeededSize(
                        true_model=model,
                        comparison=comparison,
                        given=given,
                        estimate=estimate,
                        low=low,
                        high=high,
                    )
                )
    return found


def conclusion_of(
    points: Sequence[DesignPoint], needed: Sequence[NeededSize], axis: str | None, *, by_pairs: bool
) -> list[str]:
    """Returns a sentence for each true model, or for each in every pair with the first model."""
    kind = "pair" if by_pairs else "all"
    if needed and axis:
        return [_on_size(points, each, axis) for each in needed if each.comparison.kind == kind]
    shown = {x: models for x, models in points[0].outcomes.items() if x.kind == kind}
    return [_on_chances(points, x, model) for x, models in shown.items() for model in models]


def _condition(point: DesignPoint, comparison: Contrast, model: str) -> str:
    if comparison.kind == "all":
        return f"If {model} is true"
    (rival,) = point.outcomes[comparison].keys() - {model}
    return f"If {model} is true and tested against {rival}"


def _on_chances(points: Sequence[DesignPoint], comparison: Contrast, model: str) -> str:
    def chances(point: DesignPoint) -> Chances:
        return point.outcomes[comparison][model]

    opening = f"{_condition(points[0], comparison, model)}, the chance of correct evidence"
    misleading = max((chances(each).misleading for each in points), key=lambda x: x.high)
    ends = sorted(points, key=lambda each: chances(each).correct.estimate)
    least, most = (chance_text(chances(ends[at]).correct) for at in (0, -1))
    if not points[1:]:
        return f"{opening} is {least}, and that of misleading evidence {chance_text(misleading)}."
    return (
        f"{opening} runs from {least} with {assigned(ends[0].values)} to {most} with "
        f"{assigned(ends[-1].values)}. That of misleading evidence is at most "
        f"{chance_text(misleading)}."
    )


def _on_size(points: Sequence[DesignPoint], needed: NeededSize, axis: str) -> str:
    series = [each for each in points if each.others(axis) == needed.given]
    sizes, given = [each.values[axis] for each in series], assigned(needed.given)
    condition = _condition(series[0], needed.comparison, needed.true_model)
    opening = f"{condition}{given and f' with {given}'}, the chance of correct"
    if needed.estimate is not None and needed.estimate > sizes[0]:
        size = size_text(needed, sizes)
        return f"{opening} evidence reaches {POWER:.0%} at about {axis} = {size}."
    at = -1 if needed.estimate is None else 0
    chance = chance_text(series[at].outcomes[needed.comparison][needed.true_model].correct)
    place = f"{chance} at {axis} = {sizes[at]:,}"
    if needed.estimate is None:
        return f"{opening} evidence is {place}, so {POWER:.0%} takes more than was tried."
    return f"{opening} evidence is already {place}, the smallest size that was tried."


def doubts_about(points: Sequence[DesignPoint], most_failed: float) -> Iterator[str]:
    """Yields the reasons not to trust the shares, each for the design where it is worst."""
    cases = [(x, model, outcomes) for x in points for model, outcomes in x.by_true_model.items()]
    for kind, limit, what in (
        ("failed", most_failed, "failed. The intervals allow for any result of theirs."),
        (
            "flagged",
            _MOST_FLAGGED,
            "have a fit with a warning. `bfcheck run` tests what that does.",
        ),
    ):
        point, model, worst = max(cases, key=lambda case: getattr(case[2], kind))
        if (count := getattr(worst, kind)) > limit * worst.simulations:
            where = f" with {assigned(point.values)}" if point.values else ""
            yield f"{count:,} of the {worst.simulations:,} simulations from {model}{where} {what}"


def without_effect(points: Sequence[DesignPoint], studies: Sequence[Study]) -> Iterator[str]:
    """Designs share their seeds, so a value that nothing reads leaves every result the same."""
    evidence = {id(x): y.log_evidence for x, y in zip(points, studies, strict=True)}
    if not studies[0].completed.any():
        return
    for name in points[0].values:
        series = ([evidence[id(x)] for x in y] for y in series_along(points, name))
        pairs = [(first, each) for first, *others in series for each in others]
        if pairs and all(np.array_equal(*each, equal_nan=True) for each in pairs):
            yield no_effect_text(name, "the simulator")
