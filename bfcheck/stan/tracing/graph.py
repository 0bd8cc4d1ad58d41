"""Numbers that depend on unknown values, as a graph of NumPy functions.

A series makes a graph as deep as it is long, so nothing here recurses.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import count
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
_first_uses = count(1)
_LAST = 1 << 62


class Untraceable(Exception):
    """A program does something that cannot be followed. `at` is the offset of that in its text."""

    def __init__(self, why: str, at: int | None = None) -> None:
        super().__init__(why, at)
        self.why, self.at = why, at


class Node:
    """The result of `function(*arguments)`, of which some are nodes and the rest are numbers."""

    __slots__ = ("arguments", "function", "latest")
    latest: "Unknown"
    """Of the unknowns that it depends on, the one that the program came to last."""

    def __init__(self, function: Callable[..., Any], arguments: Sequence[Any]) -> None:
        self.function, self.arguments = function, arguments
        found = [each.latest for each in arguments if isinstance(each, Node)]
        if new := [each for each in found if not each.rank]:
            # In `y - x` the first comes last, and in `y[t - 1] - y[t]` the later element does.
            names = list(dict.fromkeys(each.name for each in reversed(new)))
            for each in sorted(new, key=lambda each: (names.index(each.name), each.index)):
                each.rank = each.rank or next(_first_uses) + (_LAST if each.comes_last else 0)
        self.latest = max(found, key=lambda each: each.rank) if len(found) > 1 else found[0]


class Unknown(Node):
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
        if isinstance(each, Node):
            return Node(function, arguments)
    return function(*arguments)


def fold(root: Node, known: dict[Node, T], combine: Callable[[Node], T]) -> T:
    """Fills in `known` from the leaves up. `combine` may read it for a node's arguments."""
    pending = [root]
    while pending:
        if (node := pending[-1]) in known:
            pending.pop()
        elif waiting := [x for x in node.arguments if isinstance(x, Node) and x not in known]:
            pending += waiting
        else:
            known[pending.pop()] = combine(node)
    return known[root]


def value_of(root: Any, values: dict[Node, Any]) -> Any:
    """Evaluates a node. An unknown that is not among the `values` has its observed value."""

    def compute(node: Node) -> Any:
        if isinstance(node, Unknown):
            return node.observed
        return node.function(*(values[x] if isinstance(x, Node) else x for x in node.arguments))

    return fold(root, values, compute) if isinstance(root, Node) else root


def total(*terms: Any) -> Any:
    return reduce(np.add, terms, 0)


def guarded(condition: Any, term: Any) -> Any:
    """A term that is added only if the condition holds."""
    return np.where(condition, term, 0.0)


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    if not isinstance(condition, Node):
        return chosen if condition else otherwise
    return chosen if chosen is otherwise else Node(np.where, (condition, chosen, otherwise))


def both(one: Any, other: Any) -> Any:
    if not isinstance(one, Node):
        return other if one else False
    return Node(np.logical_and, (one, other)) if isinstance(other, Node) else both(other, one)


def either(one: Any, other: Any) -> Any:
    if not isinstance(one, Node):
        return True if one else other
    return Node(np.logical_or, (one, other)) if isinstance(other, Node) else either(other, one)


def summands(value: Any) -> tuple[float, dict[Node, float]]:
    """Returns the constant in a sum, and the factor of each other term, in the order written."""
    constant = 0.0
    if isinstance(value, Node) and not _linear_parts(value):
        return constant, {value: 1.0}
    weights: dict[Node, float] = {}
    parts: dict[Node, list[tuple[Any, float]]] = {}
    order: list[Node] = []
    pending: list[tuple[Node, bool]] = [(Node(total, (value,)), False)]
    while pending:
        node, is_done = pending.pop()
        if is_done:
            order.append(node)
        elif node not in parts:
            parts[node] = _linear_parts(node)
            pending.append((node, True))
            pending += ((x, False) for x, _ in reversed(parts[node]) if isinstance(x, Node))
    weights[order[-1]] = 1.0
    for node in reversed(order):
        for part, factor in parts[node]:
            if isinstance(part, Node):
                weights[part] = weights.get(part, 0.0) + weights[node] * factor
            elif weights[node]:
                constant += weights[node] * factor * part
    return constant, {node: weights[node] for node in order if weights[node] and not parts[node]}


def _linear_parts(node: Node) -> list[tuple[Any, float]]:
    function, parts = getattr(node, "function", None), node.arguments
    if function is total or function is np.add:
        return [(each, 1.0) for each in parts]
    if function is np.subtract or function is np.negative:
        return list(zip(parts, (1.0, -1.0)[-len(parts) :], strict=True))
    if function is np.multiply and not isinstance(parts[0], Node):
        return [(parts[1], parts[0])]
    if function in (np.multiply, np.divide) and not isinstance(parts[1], Node):
        return [(parts[0], parts[1] if function is np.multiply else np.divide(1, parts[1]))]
    return []


def nodes_among(values: Iterable[Any]) -> list[Node]:
    return [each for each in values if isinstance(each, Node)]


def new_nodes(roots: Iterable[Node], seen: set[Node]) -> Iterator[Node]:
    """Yields the roots and the nodes below them that are not yet `seen`, and adds them to it."""
    pending = list(roots)
    while pending:
        if (node := pending.pop()) not in seen:
            seen.add(node)
            pending += nodes_among(node.arguments)
            yield node
