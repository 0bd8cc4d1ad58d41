"""Turns a hypothesis's conditions into values and bounds for one coordinate after another.

Each coordinate's value or bounds use only those that are declared before it. Fourier–Motzkin
elimination finds them, so that a sampler needs no rejections and stays precise at the boundary.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from bfcheck.models.hypotheses.names import Names
from bfcheck.models.hypothesis import BY_HAND, Hypothesis, Linear, Unbuildable
from bfcheck.stan.tracing.graph import GraphNode

_MOST_CONDITIONS, _MOST_GAPS = 400, 3
_NOWHERE = "no value of the parameters meets it"
_CHECK_BOUNDS = "Check its signs, and the bounds that the parameters are declared with."


class Bounds(NamedTuple):
    lower: list[Linear]
    upper: list[Linear]


class Region(NamedTuple):
    """Each mapping is by coordinate."""

    fixed: dict[str, Linear]
    tied: dict[str, Linear]
    """The values that follow from other coordinates."""
    bounds: dict[str, Bounds]
    """With those that were declared."""
    gaps: dict[str, tuple[Linear, Linear]]
    """The intervals that are left out."""


def region_of(hypothesis: Hypothesis, names: Names) -> Region:
    order = sorted(hypothesis.coordinates, key=names.rank)
    values = _solved(hypothesis.zeros, order)
    fixed = {name: each for name, each in values.items() if not each.weights}
    declared = [x for name in order for x in _declared(name, names, is_fixed=name in fixed)]
    # A value may lie on a bound, as an SD of 0 does.
    limits = [each.given(values) for each in declared]
    stated = [each.given(values) for each in hypothesis.positives]
    if any(each.constant < 0 for each in limits if not each.weights):
        raise Unbuildable(_NOWHERE, _CHECK_BOUNDS)
    positives = [*(each for each in limits if each.weights), *stated]
    if not _is_possible(positives):
        raise Unbuildable(_NOWHERE, _CHECK_BOUNDS)
    outsides = [[side.given(values) for side in each] for each in hypothesis.outsides]
    gaps = _gaps(outsides, positives, order)
    if not (values or gaps) and all(_follows(each, limits) for each in positives):
        raise Unbuildable("it holds for every value of the parameters", _CHECK_BOUNDS)
    tied = {name: each for name, each in values.items() if each.weights}
    return Region(fixed, tied, _bounds(positives, order), gaps)


def _latest(form: Linear, order: Sequence[str]) -> str:
    return max(form.weights, key=order.index)


def _solved(zeros: Sequence[Linear], order: Sequence[str]) -> dict[str, Linear]:
    values: dict[str, Linear] = {}
    for each in zeros:
        if (left := each.given(values)).weights:
            new = {(name := _latest(left, order)): left.solved_for(name)}
            values = {x: value.given(new) for x, value in values.items()} | new
        elif left.constant:
            raise Unbuildable(_NOWHERE, "Its equalities contradict one another.")
    return values


def _declared(coordinate: str, names: Names, *, is_fixed: bool) -> list[Linear]:
    """Returns what the declared bounds make positive."""
    unknown, found = names.unknown(coordinate), []
    for limit, sign in ((unknown.lower, 1), (unknown.upper, -1)):
        if not isinstance(limit, GraphNode):
            if np.isfinite(limit):
                found.append((Linear.of(coordinate) - Linear.number(limit)) * sign)
        elif not is_fixed:
            why = f"a bound of `{names.model.label(coordinate)}` depends on another parameter"
            raise Unbuildable(why, BY_HAND)
    return found


def _gaps(
    outsides: list[list[Linear]], positives: list[Linear], order: Sequence[str]
) -> dict[str, tuple[Linear, Linear]]:
    """An outside of which only one side is possible is added to `positives` instead."""
    gaps, pairs = {}, []
    for pair in outsides:
        sides = [each for each in pair if _is_possible([*positives, each])]
        if not sides:
            raise Unbuildable(_NOWHERE, _CHECK_BOUNDS)
        if len(sides) == 1:
            positives.append(sides[0])
        elif _is_possible([*positives, *(each * -1 for each in sides)]):
            name = _latest(sides[0], order)
            below, above = sorted(sides, key=lambda each: each.weights[name])
            gaps[name] = below.solved_for(name), above.solved_for(name)
            pairs.append(sides)
    is_simple = len(gaps) == len(pairs) <= _MOST_GAPS
    if not (is_simple and all(_is_possible([*positives, *each]) for each in product(*pairs))):
        why = "it leaves out too many intervals, or some that depend on one another"
        raise Unbuildable(why, f"Leave out up to {_MOST_GAPS}, each of a parameter of its own.")
    return gaps


def _bounds(positives: list[Linear], order: Sequence[str]) -> dict[str, Bounds]:
    found = {}
    for name in reversed(order):
        if len(positives) > _MOST_CONDITIONS:
            raise Unbuildable("its inequalities are too many", "Split it into several hypotheses.")
        positives = _without_repeats([each for each in positives if each.weights])
        lower = [each.solved_for(name) for each in positives if each.weight(name) > 0]
        upper = [each.solved_for(name) for each in positives if each.weight(name) < 0]
        positives = [each for each in positives if not each.weight(name)]
        positives += [high - low for low, high in product(lower, upper)]
        if lower or upper:
            found[name] = Bounds(lower, upper)
    return found


def _without_repeats(positives: list[Linear]) -> list[Linear]:
    kept = list(positives)
    for each in positives:
        kept.remove(each)
        if not _follows(each, kept):
            kept.append(each)
    return kept


def _follows(positive: Linear, others: Sequence[Linear]) -> bool:
    return not _is_possible([*others, positive * -1])


def _is_possible(positives: Sequence[Linear]) -> bool:
    """Whether some point makes them all positive: a linear program for the smallest of them."""
    if any(each.constant <= 0 for each in positives if not each.weights):
        return False
    rows = [each * (1 / max(map(abs, each.weights.values()))) for each in positives if each.weights]
    if not rows:
        return True
    names = list({name: None for each in rows for name in each.weights})
    # The solver's tolerances are absolute, so the nearest limit is made to lie at 1.
    unit = min((abs(each.constant) for each in rows if each.constant), default=1)
    weights = [[*(-float(each.weight(name)) for name in names), 1] for each in rows]
    limits = [min(max(float(each.constant / unit), -1e15), 1e15) for each in rows]
    ranges = [*[(None, None)] * len(names), (None, 1)]
    best = linprog([*[0] * len(names), -1], weights, limits, bounds=ranges)
    return bool(best.success and -best.fun > 1e-9)
