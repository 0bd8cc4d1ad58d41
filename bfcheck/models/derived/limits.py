"""The limits of an outcome that a program may state without declaring them.

A truncation may show only in its normaliser, as `- normal_lccdf(L | mu, sigma)` does.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.models.derived.reading import Limit, Reading
from bfcheck.stan.drawing.drawn import BINOMIAL_COEFFICIENT
from bfcheck.stan.factors.factor import Factor
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.flow import SIZE_FUNCTIONS, Flow
from bfcheck.stan.language.sizes import evaluate

_MOST_LIMITS = 5
_FEWEST_RANGES, _MOST_VALUES = 9, 20_000
"""Of long data, only the likeliest ranges are tried."""
_SIZED = ("rep_", "head", "tail", "segment")
"""Functions whose later arguments are sizes."""


def stated_values(flow: Flow, factors: Sequence[Factor]) -> list[float | str]:
    """Returns the numbers and data that enter the factors' values.

    A size or the end of a loop is left out, since a sum that stops at 30 states no limit of 30.
    """

    def sources(node: tree.Node) -> Sequence[tree.Node]:
        results = [x for each in flow.syntax.definitions(node) for x in flow.values[each.result]]
        if isinstance(node, tree.Name):
            return flow.values[node.variable] if node.variable else ()
        if isinstance(node, tree.Call) and node.label.startswith(("linspaced_", *SIZE_FUNCTIONS)):
            return ()
        is_sized = isinstance(node, tree.Call) and node.label.startswith(_SIZED)
        if is_sized or isinstance(node, tree.Index):
            return node.children[:1]
        return [*node.children, *results]

    nodes: list[tree.Node] = [each.node for each in factors]
    seen = set(nodes)
    found: list[float | str] = []
    for node in nodes:
        nodes += (new := [each for each in sources(node) if each not in seen])
        seen.update(new)
        if isinstance(node, tree.Literal) and (number := evaluate(node, {})) is not None:
            found += [number, -number]
        elif isinstance(node, tree.Call) and node.label == "pi":
            found += [-math.pi, math.pi, 2 * math.pi]
        elif isinstance(node, tree.Name) and node.variable and node.variable.origin == "data":
            found.append(node.label)
    return list(dict.fromkeys([*found, 0, 1]))


def with_limits(reading: Reading, data: Data) -> Iterator[Reading]:
    for name in sorted(reading.outcomes):
        sides = [[None, *_limits(reading, data, name, side)] for side in ("lower", "upper")]
        ranks = sorted(itertools.product(*(range(len(each)) for each in sides)), key=sum)
        most = max(_FEWEST_RANGES, _MOST_VALUES // max(np.size(data[name]), 1))
        for lower, upper in ranks[1 : most + 1]:
            limits = tuple(filter(None, (sides[0][lower], sides[1][upper])))
            if not _invents_a_category(limits, reading, data):
                yield replace(reading, limits=limits)


def as_binomial(reading: Reading, data: Data) -> Iterator[Reading]:
    """A hand-written binomial often lacks its coefficient, and then nothing bounds the count."""
    (name, *others), flow = sorted(reading.outcomes), reading.factorisation.flow
    if others or flow.data[name].base != "int" or not reading.factorisation.is_hand_written:
        return
    settings = replace(reading.settings, omitted=BINOMIAL_COEFFICIENT)
    for trials in _limits(reading, data, name, "upper"):
        if not trials.step:
            yield replace(reading, limits=(Limit(name, "lower", 0), trials), settings=settings)


def widened(reading: Reading, data: Data) -> Iterator[Reading]:
    """Yields the reading with each of its limits in turn well outside the place where it was."""
    for limit in reading.limits:
        way = math.ceil(1 + np.ptp(data[limit.outcome])) * (1 if limit.side == "upper" else -1)
        moved = limit._replace(step=limit.step + way)
        yield replace(reading, limits=tuple(moved if x == limit else x for x in reading.limits))


def _invents_a_category(limits: tuple[Limit, ...], reading: Reading, data: Data) -> bool:
    """A last `else` takes any value, so only one that was observed may stand for it."""
    name = limits[0].outcome
    if len(limits) < 2 or reading.factorisation.flow.data[name].base != "int":
        return False
    branches = (
        reading.factorisation.is_hand_written
        or reading.factorisation.likelihood.branches_on_outcome
    )
    numbers = (x.value + x.step for x in limits if not isinstance(x.value, str))
    return branches and not all(each in np.ravel(data[name]) for each in numbers)


def _limits(reading: Reading, data: Data, name: str, side: str) -> list[Limit]:
    """Returns the data and numbers that the observed values do not pass, the closest first."""
    observed, sign = np.asarray(data[name], float), 1 if side == "lower" else -1
    is_count = reading.factorisation.flow.data[name].base == "int"
    values = [
        each
        for each in stated_values(reading.factorisation.flow, reading.likelihood_factors)
        if each not in reading.simulated
        if not isinstance(each, str) or np.shape(data[each]) in ((), observed.shape)
    ]
    gaps = {}
    for value, step in itertools.product(values, (0, sign) if is_count else (0,)):
        gap = sign * (observed - step - (data[value] if isinstance(value, str) else value))
        is_possible = not is_count or (gap % 1 == 0).all()
        if gap.size and gap.min() >= 0 and is_possible:
            gaps[Limit(name, side, value, step)] = gap.mean()
    closest = sorted(gaps, key=gaps.__getitem__)
    # Named limits and 0 are the likeliest, however many literals lie closer.
    likely = [each for each in closest if isinstance(each.value, str) or each.value == 0]
    return list(dict.fromkeys([*likely[:_MOST_LIMITS], *closest[:_MOST_LIMITS]]))
