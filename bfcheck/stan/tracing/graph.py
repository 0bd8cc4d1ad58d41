"""Numbers that depend on unknown values, as a graph of NumPy functions.

A series makes a graph as deep as it is long, so nothing here recurses.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import count
from typing import Any, TypeVar

import numpy as np

from bfcheck.base.work import spend

T = TypeVar("T")
_first_uses = count(1)
_LAST = 1 << 62
_WORK_PER_ARGUMENT = 0.1


class Untraceable(Exception):
    """A program does something that cannot be followed. `at` is the offset of that in its text."""

    def __init__(self, why: str, at: int | None = None) -> None:
        super().__init__(why, at)
        self.why, self.at = why, at


class GraphNode:
    """The result of `function(*arguments)`, of which some are nodes and the rest are numbers."""

    __slots__ = ("arguments", "function", "latest")
    latest: "Unknown"
    """Of the unknowns that it depends on, the one that the program came to last."""

    def __init__(self, function: Callable[..., Any], arguments: Sequence[Any]) -> None:
        spend(_WORK_PER_ARGUMENT * len(arguments))
        self.function, self.arguments = function, arguments
        found = [each.latest for each in arguments if isinstance(each, GraphNode)]
        if new := [each for each in found if not each.rank]:
            # In `y - x` the first comes last, and in `y[t - 1] - y[t]` the later element does.
            names = list(dict.fromkeys(each.name for each in reversed(new)))
            for each in sorted(new, key=lambda each: (names.index(each.name), each.index)):
                each.rank = each.rank or next(_first_uses) + (_LAST if each.comes_last else 0)
        self.latest = max(found, key=lambda each: each.rank) if len(found) > 1 else found[0]


class Unknown(GraphNode):
    """One element of a variable that is to be drawn."""

    __slots__ = (
        "choices", "comes_last", "index", "is_integer", "lower", "name", "observed", "rank", "upper"
    )  # fmt: skip

    def __init__(self, name: str, index: int, observed: float, is_integer: bool) -> None:
        self.name, self.index, self.observed, self.is_integer = name, index, observed, is_integer
        self.arguments, self.latest, self.rank = (), self, 0
        self.comes_last = not is_integer
        """A term of a time and a choice is a density of the time, which the choice then joins."""
        self.lower: Any = -np.inf
        self.upper: Any = np.inf
        self.choices: tuple[float, ...] = ()
        """All its possible values, if they are listed."""


def apply(function: Callable[..., Any], *arguments: Any) -> Any:
    """Returns the function's value, or a node if an argument is one."""
    for each in arguments:
        if isinstance(each, GraphNode):
            return GraphNode(function, arguments)
    return function(*arguments)


def fold(root: GraphNode, known: dict[GraphNode, T], combine: Callable[[GraphNode], T]) -> T:
    """Fills in `known` from the leaves up. `combine` may read it for a node's arguments."""
    pending = [root]
    while pending:
        if (node := pending[-1]) in known:
            pending.pop()
        elif waiting := [x for x in node.arguments if isinstance(x, GraphNode) and x not in known]:
            pending += waiting
        else:
            known[pending.pop()] = combine(node)
    return known[root]


def value_of(root: Any, values: dict[GraphNode, Any]) -> Any:
    """Evaluates a node. An unknown that is not among the `values` has its observed value."""

    def compute(node: GraphNode) -> Any:
        if isinstance(node, Unknown):
            return node.observed
        return node.function(
            *(values[x] if isinstance(x, GraphNode) else x for x in node.arguments)
        )

    return fold(root, values, compute) if isinstance(root, GraphNode) else root


def total(*terms: Any) -> Any:
    return reduce(np.add, terms, 0)


def guarded(condition: Any, term: Any) -> Any:
    """A term that is added only if the condition holds."""
    return np.where(condition, term, 0.0)


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    if not isinstance(condition, GraphNode):
        return chosen if condition else otherwise
    return chosen if chosen is otherwise else GraphNode(np.where, (condition, chosen, otherwise))


def both(one: Any, other: Any) -> Any:
    if not isinstance(one, GraphNode):
        return other if one else False
    return (
        GraphNode(np.logical_and, (one, other))
        if isinstance(other, GraphNode)
        else both(other, one)
    )


def either(one: Any, other: Any) -> Any:
    if not isinstance(one, GraphNode):
        return True if one else other
    return (
        GraphNode(np.logical_or, (one, other))
        if isinstance(other, GraphNode)
        else either(other, one)
    )


def summands(value: Any) -> tuple[float, dict[GraphNode, float]]:
    """Returns the constant in a sum, and the factor of each other term, in the order written."""
    constant = 0.0
    if isinstance(value, GraphNode) and not _linear_parts(value):
        return constant, {value: 1.0}
    weights: dict[GraphNode, float] = {}
    parts: dict[GraphNode, list[tuple[Any, float]]] = {}
    order: list[GraphNode] = []
    pending: list[tuple[GraphNode, bool]] = [(GraphNode(total, (value,)), False)]
    while pending:
        node, is_done = pending.pop()
        if is_done:
            order.append(node)
        elif node not in parts:
            parts[node] = _linear_parts(node)
            pending.append((node, True))
            pending += ((x, False) for x, _ in reversed(parts[node]) if isinstance(x, GraphNode))
    weights[order[-1]] = 1.0
    for node in reversed(order):
        for part, factor in parts[node]:
            if isinstance(part, GraphNode):
                weights[part] = weights.get(part, 0.0) + weights[node] * factor
            elif weights[node]:
                constant += weights[node] * factor * part
    return constant, {node: weights[node] for node in order if weights[node] and not parts[node]}


def _linear_parts(node: GraphNode) -> list[tuple[Any, float]]:
    function, parts = getattr(node, "function", None), node.arguments
    if function is total or function is np.add:
        return [(each, 1.0) for each in parts]
    if function is np.subtract or function is np.negative:
        return list(zip(parts, (1.0, -1.0)[-len(parts) :], strict=True))
    if function is np.multiply and not isinstance(parts[0], GraphNode):
        return [(parts[1], parts[0])]
    if function in (np.multiply, np.divide) and not isinstance(parts[1], GraphNode):
        return [(parts[0], parts[1] if function is np.multiply else np.divide(1, parts[1]))]
    return []


def nodes_among(values: Iterable[Any]) -> list[GraphNode]:
    return [each for each in values if isinstance(each, GraphNode)]


def new_nodes(roots: Iterable[GraphNode], seen: set[GraphNode]) -> Iterator[GraphNode]:
    """Yields the roots and the nodes below them that are not yet `seen`, and adds them to it."""
    pending = list(roots)
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            pending += nodes_among(node.arguments)
            yield node
