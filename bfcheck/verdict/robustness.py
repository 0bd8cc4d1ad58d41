"""Whether a conclusion holds along the curves of a sensitivity analysis, in one sentence."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bfcheck.base.text import counted, listed
from bfcheck.records.sensitivity import Point, SensitivityCurve
from bfcheck.records.wording import bayes_factor_text

_SHOWN = 5


def _side_of(log_bf: float, threshold: float) -> int:
    """Returns 1 or −1 if the Bayes factor reaches the threshold for either side, and else 0."""
    return (log_bf >= math.log(threshold)) - (log_bf <= -math.log(threshold))


class _Range(NamedTuple):
    """The smallest and the largest of one log Bayes factor."""

    title: str
    sides: tuple[str, str]
    low: float
    high: float

    def meaning(self, log_bf: float, threshold: float) -> str:
        side = _side_of(log_bf, threshold)
        return f"evidence {self.sides[side < 0]}" if side else "undecided"

    def changes(self, threshold: float) -> bool:
        return _side_of(self.low, threshold) != _side_of(self.high, threshold)

    def in_words(self, threshold: float) -> str:
        low, high = (bayes_factor_text(each, 3) for each in (self.low, self.high))
        first, last = (self.meaning(each, threshold) for each in (self.low, self.high))
        if first == last:
            return f"{self.title} stays between {low} and {high} ({first})"
        return f"{self.title} runs from {low} ({first}) to {high} ({last})"


def conclude(
    curves: Sequence[SensitivityCurve],
    as_given: Point | None,
    reference: str,
    threshold: float,
    unvaried: Sequence[str] = (),
) -> tuple[bool | None, str]:
    """Where there are Bayes factors of terms or of inclusion, they are the conclusion.

    `unvaried` are the tested effects whose priors no curve varies.
    """
    points = [point for curve in curves for point in curve.points]
    if as_given and not any(each.is_as_given for each in points):
        points.append(as_given)
    trusted = [each for each in points if not each.warnings]
    if len(trusted) < 2 or all(each.is_as_given for each in trusted):
        why = "too few points can be trusted" if trusted != points else "there is only one value"
        return None, f"Whether the conclusion holds is unknown, since {why}."
    models = [reference, *trusted[0].log_bf]
    pairs = [] if any(_of_sets(trusted)) else list(itertools.combinations(models, 2))
    main = [*_of_sets(trusted), *(_of_pair(trusted, *x) for x in pairs if x[0] == reference)]
    others = (_of_pair(trusted, *each) for each in pairs if each[0] != reference)
    changing, besides = ([x for x in each if x.changes(threshold)] for each in (main, others))
    if unvaried and not (changing or besides):
        names = listed([f"`{each}`" for each in unvaried])
        return None, f"There is no conclusion, since the prior of {names} was not varied."
    subject = f"The conclusion against {reference}" if besides else "The conclusion"
    outcome, left_out = "holds for every value tried", len(points) - len(trusted)
    if changing:
        subject, outcome = "The conclusion", "depends on the prior"
    elif left_out:
        outcome = f"holds but for {counted(left_out, 'marked point')}, which cannot tell"
    moving = [each for each in main if each.low < each.high] or main
    details = [each.in_words(threshold) for each in (changing or moving)[:_SHOWN]]
    details += [f"{'and' if changing else 'but'} {x.in_words(threshold)}" for x in besides[:_SHOWN]]
    holds = False if changing or besides else None if left_out else True
    return holds, f"{subject} {outcome}, at a threshold of {threshold:g}: {'; '.join(details)}."


def _of_pair(points: Sequence[Point], first: str, second: str) -> _Range:
    logs = ({name: x.estimate for name, x in point.log_bf.items()} for point in points)
    values = [each[second] - each.get(first, 0) for each in logs]
    title, sides = f"the BF of {second} over {first}", (f"for {second}", f"for {first}")
    return _Range(title, sides, min(values), max(values))


def _of_sets(points: Sequence[Point]) -> Iterator[_Range]:
    for name in points[0].terms:
        values = [each.terms[name].estimate for each in points]
        yield _Range(f"the BF of {name}", ("for it", "against it"), min(values), max(values))
    for name in points[0].inclusion:
        values = [each.inclusion[name].estimate for each in points]
        title = f"the inclusion BF of {name}"
        yield _Range(title, ("for it", "against it"), min(values), max(values))
