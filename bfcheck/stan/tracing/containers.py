"""Stan's containers as NumPy arrays. One that holds any node has the type `object`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from bfcheck.base.work import spend
from bfcheck.stan.families.numerics import OneByOne, pick
from bfcheck.stan.tracing.graph import GraphNode, Untraceable, apply, value_of, where


class Vector(np.ndarray):
    """A vector, or an array of them. The last axis is the vector's."""


class RowVector(np.ndarray):
    pass


class Matrix(np.ndarray):
    pass


KINDS: dict[str, type[np.ndarray]] = {"vector": Vector, "row_vector": RowVector, "matrix": Matrix}
_OWN_AXES: dict[type, int] = {Vector: 1, RowVector: 1, Matrix: 2}
_ELEMENTS_PER_STATEMENT = 2000
"""NumPy computes about this many in the time of one statement."""


def as_kind(values: Any, kind: type[np.ndarray]) -> Any:
    return np.asarray(values).view(kind)


def array_rank(value: Any) -> int:
    return value.ndim - _OWN_AXES.get(type(value), 0) if isinstance(value, np.ndarray) else 0


def spent_on(value: Any, passes: float = 1) -> Any:
    """Counts the work of going through a container so many times, and returns it."""
    if isinstance(value, np.ndarray):
        spend(passes * value.size / _ELEMENTS_PER_STATEMENT)
    return value


def flat(value: Any) -> list[Any]:
    return value.ravel().tolist() if isinstance(value, np.ndarray) else [value]


def is_symbolic(value: Any) -> bool:
    """Whether it is a node, or a container that may hold one."""
    return isinstance(value, GraphNode) or (isinstance(value, np.ndarray) and value.dtype == object)


def settled(value: Any) -> Any:
    """Returns a container as plain numbers, if it holds no node."""
    if not (isinstance(value, np.ndarray) and value.dtype == object):
        return value
    has_nodes = any(isinstance(each, GraphNode) for each in value.flat)
    return value if has_nodes else as_kind(value.tolist(), type(value)).reshape(value.shape)


def converted(value: Any, base: str) -> Any:
    """Returns the value as one of a declared type, such as `real` or `vector`."""
    if not isinstance(value, np.ndarray):
        return (
            value if isinstance(value, GraphNode) else int(value) if base == "int" else float(value)
        )
    dtype = object if value.dtype == object else int if base == "int" else float
    return as_kind(np.asarray(value, dtype), KINDS.get(base, np.ndarray))


def elementwise(function: Callable[..., Any], *arguments: Any, on_nodes: Any = None) -> Any:
    """Applies the function to each element. `on_nodes` stands in for it if there may be nodes."""
    on_nodes = on_nodes or partial(apply, function)
    containers = [each for each in arguments if isinstance(each, np.ndarray)]
    if not containers:
        return on_nodes(*arguments)
    if any(map(is_symbolic, arguments)):
        function = np.frompyfunc(on_nodes, len(arguments), 1)
    kind = next((type(each) for each in containers if type(each) in _OWN_AXES), np.ndarray)
    return as_kind(spent_on(function(*map(np.asarray, arguments))), kind)


def as_one_step(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Returns the result of a function that can be evaluated, though not followed."""
    nodes = [x for each in arguments if is_symbolic(each) for x in flat(each)]
    nodes = [each for each in nodes if isinstance(each, GraphNode)]

    def on_numbers(*numbers: Any) -> Any:
        return function(*filled(arguments, numbers))

    known: dict[GraphNode, Any] = {}
    example = on_numbers(*(value_of(each, known) for each in nodes))
    if not isinstance(example, np.ndarray):
        return GraphNode(OneByOne(on_numbers), nodes)
    whole = GraphNode(OneByOne(lambda *numbers: tuple(flat(on_numbers(*numbers))), object), nodes)
    elements = [GraphNode(_element, (whole, at)) for at in range(example.size)]
    return as_kind(elements, type(example)).reshape(example.shape)


_element = OneByOne(lambda whole, at: whole[int(at)])


def filled(values: Sequence[Any], numbers: Sequence[Any]) -> list[Any]:
    """Returns the values with each node in them replaced by the next of the numbers."""
    remaining = iter(numbers)

    def fill(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return float(next(remaining)) if isinstance(value, GraphNode) else value
        return as_kind(list(map(fill, flat(value))), type(value)).reshape(value.shape)

    return [fill(each) if is_symbolic(each) else each for each in values]


def indexed(container: Any, indices: Sequence[Any]) -> Any:
    """Indexes as Stan does. An index is an integer, an array of them or a `slice` from 0."""
    for at, index in enumerate(indices):
        if is_symbolic(index := settled(index)):
            return _picked(container, indices[:at], index, indices[at + 1 :])
    result = container[_selection(container, indices)]
    if not isinstance(result, np.ndarray):
        return result
    dropped = [not isinstance(each, slice | np.ndarray) for each in indices]
    kind, inner = type(container), [*dropped[array_rank(container) :], False, False]
    if kind is Matrix and inner[0] != inner[1]:
        return as_kind(result, RowVector if inner[0] else Vector)
    return as_kind(result, np.ndarray if inner[0] else kind)


def _selection(container: Any, indices: Sequence[Any]) -> Any:
    positions: list[Any] = []
    for axis, index in enumerate(indices):
        if isinstance(index, slice):
            if (index.start or 0) < 0 or (index.stop or 0) > container.shape[axis]:
                raise IndexError("a range is outside the container")
        else:
            index = np.asarray(index, int) - 1 if isinstance(index, np.ndarray) else int(index) - 1
            if (index if isinstance(index, int) else index.min(initial=0)) < 0:
                raise IndexError("an index is below 1")
        positions.append(index)
    if len(positions) == 1 or not any(isinstance(each, np.ndarray) for each in positions):
        return tuple(positions)
    # NumPy would pair up the elements of two arrays, where Stan takes every combination.
    spread = [
        np.arange(size)[each] if isinstance(each, slice) else each
        for each, size in zip(positions, container.shape, strict=False)
    ]
    mesh = iter(np.ix_(*(each for each in spread if isinstance(each, np.ndarray))))
    return tuple(next(mesh) if isinstance(each, np.ndarray) else each for each in spread)


def _picked(container: Any, before: Sequence[Any], index: Any, after: Sequence[Any]) -> Any:
    if isinstance(index, np.ndarray):
        parts = [indexed(container, [*before, each, *after]) for each in flat(index)]
        like = indexed(container, [*before, np.ones(index.size, int), *map(_stand_in, after)])
        axis = sum(isinstance(each, slice | np.ndarray) for each in before)
        return as_kind(np.moveaxis(np.array(parts, object), 0, axis), type(like))
    size = container.shape[len(before)]
    options = [indexed(container, [*before, at, *after]) for at in range(1, size + 1)]
    if not isinstance(options[0], np.ndarray):
        return GraphNode(pick, (index, *options))
    elements = [GraphNode(pick, (index, *each)) for each in zip(*map(flat, options), strict=True)]
    return as_kind(elements, type(options[0])).reshape(options[0].shape)


def _stand_in(index: Any) -> Any:
    return 1 if isinstance(index, GraphNode) else index


def assigned(container: Any, indices: Sequence[Any], value: Any, condition: Any) -> Any:
    """Sets part of a container, if the condition holds. Returns the container, or a new one."""
    for at, index in enumerate(indices):
        if isinstance(index, GraphNode):
            for option in range(1, container.shape[at] + 1):
                is_meant = where(condition, apply(np.equal, index, option), False)
                others = [*indices[:at], option, *indices[at + 1 :]]
                container = assigned(container, others, value, is_meant)
            return container
        if is_symbolic(settled(index)):
            raise Untraceable("the outcome decides which elements are set here")
    selection = _selection(container, indices)
    value = chosen(condition, value, container[selection])
    if is_symbolic(value) and container.dtype != object:
        container = container.astype(object)
    container[selection] = value
    return container


def chosen(condition: Any, value: Any, otherwise: Any) -> Any:
    """Returns one of two numbers or containers, element by element if the condition is a node."""
    if not isinstance(condition, GraphNode):
        return value if condition else otherwise
    return elementwise(np.where, condition, value, otherwise, on_nodes=where)
