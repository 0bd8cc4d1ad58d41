"""Numerical floors, such as the `1e-10` of `fmax(density, 1e-10)`, and a trace without them."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from bfcheck.stan.families.numerics import log_sum_exp
from bfcheck.stan.tracing.functions import greatest
from bfcheck.stan.tracing.graph import GraphNode, apply, nodes_among, summands
from bfcheck.stan.tracing.tracer import Trace

_LARGEST_ADDED = 1e-4


def floors_in(trace: Trace) -> set[float]:
    """Returns the numbers that keep some function of a term's own value from falling lower."""
    return {found[1] for node in _own_nodes(trace) if (found := _floored(node))}


def without_floors(trace: Trace, floors: Collection[float]) -> Trace:
    if not floors:
        return trace
    rebuilt: dict[GraphNode, GraphNode] = {}
    for node in _own_nodes(trace):
        if (found := _floored(node)) and found[1] in floors:
            rebuilt[node] = rebuilt.get(found[0], found[0])
        elif any(each in rebuilt for each in nodes_among(node.arguments)):
            rebuilt[node] = apply(node.function, *(rebuilt.get(x, x) for x in node.arguments))
    constant, terms = trace.constant, []
    for term in trace.terms:
        added, weights = summands(rebuilt.get(term.node, term.node))
        constant += term.weight * added
        terms += [term._replace(node=x, weight=term.weight * weights[x]) for x in weights]
    return trace._replace(constant=constant, terms=terms)


def _own_nodes(trace: Trace) -> Iterator[GraphNode]:
    """Yields, from the leaves up, the nodes of each term that depend on its latest unknown."""
    seen: set[GraphNode] = set()
    for term in trace.terms:
        pending = [(term.node, False)]
        while pending:
            node, is_ready = pending.pop()
            if is_ready:
                yield node
            elif node not in seen and node.arguments:
                seen.add(node)
                pending.append((node, True))
                below = nodes_among(node.arguments)
                pending += ((each, False) for each in below if each.latest is node.latest)


def _floored(node: GraphNode) -> tuple[GraphNode, float] | None:
    """Returns the value that has a floor, and the floor."""
    function: Any = node.function
    values = node.arguments[1:] if function is np.where else node.arguments
    numbers = [each for each in values if not isinstance(each, GraphNode)]
    if len(values) != 2 or len(numbers) != 1:
        return None
    value, floor = nodes_among(values)[0], float(numbers[0])
    if function is np.add:
        is_floor = 0 < floor <= _LARGEST_ADDED
    elif function is log_sum_exp:
        is_floor = -np.inf < floor <= np.log(_LARGEST_ADDED)
    else:
        is_floor = function in (np.fmax, greatest, np.where) and _raises_to(node, value, floor)
    return (value, floor) if is_floor and value.latest is node.latest else None


def _raises_to(node: GraphNode, value: GraphNode, floor: float) -> bool:
    """Whether the floor stands in for lower values, and for no others."""
    tried = np.array([floor - 1, floor + 1])
    try:
        results = _value_given(node, value, tried)
    except LookupError:
        return False
    return np.isfinite(floor) and np.array_equal(results, [floor, floor + 1])


def _value_given(node: Any, value: GraphNode, tried: Any, depth: int = 3) -> Any:
    """Raises `LookupError` if the node is more than a few steps from that value alone."""
    if node is value or not isinstance(node, GraphNode):
        return tried if node is value else node
    if not depth or not node.arguments:
        raise LookupError
    return node.function(*(_value_given(each, value, tried, depth - 1) for each in node.arguments))
