"""Tests a Bayes factor that the user already has, and finds the slip that would give it."""

import math
from collections.abc import Iterator
from itertools import accumulate, combinations
from typing import NamedTuple

from bfcheck.inputs.reported import Typed
from bfcheck.records.own_data import Reported, Slip
from bfcheck.records.wording import bayes_factor_text
from bfcheck.verdict.own_data.standard import ERRORS, MARGIN, Standard

_COARSEST = 0.85
"""Rounding may excuse this share of the tolerance."""
_LOGS = {"natural log": 1.0, "log to base 10": 1 / math.log(10), "natural log times 2": 2.0}
_MOST_MODES = 8
_PER_SLIP = 0.05
"""An explanation with one more slip must fit better by this much."""
_ONE_SIDED = (
    "A factor of 2 is what a half-normal or other one-sided prior gives without its `log(2)`, and "
    "what parts a one-sided test from a two-sided one. "
)
_SAVAGE_DICKEY = (
    "That is {}what the Savage–Dickey ratio of brms's `hypothesis()` can give on these data. Its "
    "kernel density estimate fails in a tail of the posterior, and it answers another question if "
    "the prior of what is tested depends on another parameter."
)
_NO_SLIP = (
    "Check that it is of the same data and priors. If it came from bridge sampling, run that "
    "several times, with ten times the draws."
)


class _Shift(NamedTuple):
    """A slip in the computation, with what it adds to the log Bayes factor."""

    slip: Slip
    size: float
    words: str


class _Explanation(NamedTuple):
    slips: list[Slip]
    distance: float
    words: list[str]


def judge_reported(typed: Typed, model: str, standard: Standard, tolerance: float) -> Reported:
    subject, right = _subject(typed, model, standard), standard.log_bf.get(model)
    if standard.doubts or not right:
        detail = f"{subject} could not be tested, since bfcheck has no value that it can trust."
        return Reported(value=typed.text, status="unknown", detail=detail)
    error, gap = ERRORS * (right.mcse or 0), abs(typed.log - right.estimate)
    allowed = min(MARGIN, tolerance) + error
    is_near = typed.log_distance_to(right.estimate) <= allowed
    signed = typed.log - right.estimate if math.isfinite(gap) else None
    if is_near and gap <= _COARSEST * tolerance + error:
        if gap + error < tolerance:
            detail = f"{subject} is right, within its rounding and ordinary Monte Carlo error."
            return Reported(value=typed.text, status="right", gap=signed, detail=detail)
        detail = f"{subject} could not be tested, since bfcheck's own value is too rough."
        return Reported(value=typed.text, status="unknown", detail=detail)
    opening = f"{subject} is wrong: it should be {bayes_factor_text(right.estimate, 3)}."
    found = [x for x in _explanations(typed, model, standard) if _is_convincing(x, typed, allowed)]
    slips: list[Slip] = []
    if typed.log_distance_to(right.estimate) <= error:
        slips, why = ["rounding"], "It is rounded too coarsely. Give another digit."
    elif found:
        slips, _, words = min(found, key=lambda each: each.distance + _PER_SLIP * len(each.slips))
        why = f"That is about the value that you get {', and '.join(words)}."
    elif slips := _of_savage_dickey(typed, standard.savage_dickey.get(model)):
        why = _SAVAGE_DICKEY.format("the inverse of " if "inverse" in slips else "")
    else:
        why = _unexplained(gap, allowed, standard.dropped.get(model, 0))
    detail = f"{opening} {why}"
    return Reported(value=typed.text, status="wrong", gap=signed, slips=slips, detail=detail)


def judge_without_programs(
    typed: Typed, model: str, by_method: Standard, tolerance: float
) -> Reported:
    """The audited method is then the only other value, and may be the one that is wrong."""
    found = judge_reported(typed, model, by_method, tolerance)
    if found.status == "right":
        return found.model_copy(
            update={
                "detail": f"{_subject(typed, model, by_method)} agrees with the audited method."
            }
        )
    if found.status == "unknown":
        return found
    detail = (
        f"{_subject(typed, model, by_method)} differs from the audited method's. Give the models' "
        "Stan programs, so that bridge sampling can tell which is right."
    )
    return Reported(value=typed.text, status="unknown", gap=found.gap, detail=detail)


def _subject(typed: Typed, model: str, standard: Standard) -> str:
    subject = f"The reported Bayes factor of {typed.text}"
    return f"{subject} for {model}" if standard.models[2:] else subject


def _is_convincing(explanation: _Explanation, typed: Typed, allowed: float) -> bool:
    """Among all combinations of slips, one would fit by chance unless it must fit closely."""
    if len(explanation.slips) == 2:
        return not typed.is_rough and explanation.distance <= allowed / 6
    return len(explanation.slips) == 1 and explanation.distance <= allowed


def _of_savage_dickey(typed: Typed, usual: tuple[float, float] | None) -> list[Slip]:
    """That ratio varies so much between runs that only its range can be recognised."""
    if usual and typed.value > 0:
        if usual[0] <= typed.log <= usual[1]:
            return ["savage_dickey"]
        if usual[0] <= -typed.log <= usual[1]:
            return ["savage_dickey", "inverse"]
    return []


def _unexplained(gap: float, allowed: float, dropped: float) -> str:
    if math.isnan(dropped):
        return "The constants that `~` drops may explain it. `--engine cmdstan` can tell."
    return _ONE_SIDED + _NO_SLIP if abs(gap - math.log(2)) < allowed / 2 else _NO_SLIP


def _explanations(typed: Typed, model: str, standard: Standard) -> Iterator[_Explanation]:
    shifts = list(_shifts(model, standard))
    for together in (each for count in range(3) for each in combinations(shifts, count)):
        log_bf = standard.log_bf[model].estimate + sum(each.size for each in together)
        slips, words = [each.slip for each in together], [each.words for each in together]
        yield from _readings(typed, log_bf, slips, words)
        inverse = f"for the inverse, {standard.models[0]} over {model}"
        yield from _readings(typed, -log_bf, [*slips, "inverse"], [*words, inverse])


def _readings(
    typed: Typed, log_bf: float, slips: list[Slip], words: list[str]
) -> Iterator[_Explanation]:
    """Takes the number for a Bayes factor, and for each kind of log."""
    yield _Explanation(slips, typed.log_distance_to(log_bf), words)
    for name, factor in _LOGS.items():
        distance = typed.distance_to(factor * log_bf) / factor
        yield _Explanation([*slips, "log"], distance, [*words, f"for the Bayes factor's {name}"])


def _shifts(model: str, standard: Standard) -> Iterator[_Shift]:
    if math.isfinite(dropped := standard.dropped.get(model, math.nan)):
        words = "without the constants that `~` drops, as from R's bridgesampling"
        yield _Shift("dropped_constants", dropped, words)
    if missing := standard.missing.get(model):
        words = f"with the missing constant that lint measured, {missing:+.2f} in the log BF"
        yield _Shift("missing_constant", missing, words)
    for name, sign in ((model, 1), (standard.models[0], -1)):
        shares = standard.modes[name].shares if name in standard.modes else []
        for share in dict.fromkeys([*shares[:_MOST_MODES], *accumulate(shares[:_MOST_MODES])]):
            if 0 < share < 0.99:
                words = (
                    f"from chains that missed a mode of {name}, and found only {share:.0%} of its "
                    "evidence"
                )
                yield _Shift("missed_mode", sign * math.log(share), words)
