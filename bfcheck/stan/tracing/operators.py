"""Stan's operators, on numbers, nodes and containers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bfcheck.stan.tracing.containers import (
    Matrix,
    RowVector,
    Vector,
    as_kind,
    as_one_step,
    elementwise,
    flat,
    is_symbolic,
    settled,
    spent_on,
)
from bfcheck.stan.tracing.graph import GraphNode, apply, total

COMPARISONS = {
    "==": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal, ">": np.greater,
    ">=": np.greater_equal,
}  # fmt: skip
_PRODUCTS: dict[tuple[type, type], type[np.ndarray]] = {
    (Matrix, Vector): Vector,
    (RowVector, Matrix): RowVector,
    (Matrix, Matrix): Matrix,
    (Vector, RowVector): Matrix,
}
_SPEED_OF_PRODUCTS = 20
"""How much faster a matrix product multiplies than other operations do."""


def as_number(truth: Any) -> Any:
    """NumPy would add two truth values as `or`."""
    return truth * 1


def _whole_quotient(dividend: Any, divisor: Any) -> Any:
    return np.trunc(np.divide(dividend, divisor))


def add_up(values: Any) -> Any:
    if is_symbolic(values):
        return apply(total, *flat(values))
    return np.sum(spent_on(np.asarray(values)))


def dot(one: Any, other: Any) -> Any:
    return add_up(elementwise(np.multiply, np.ravel(one), np.ravel(other)))


def product(left: Any, right: Any) -> Any:
    if not (isinstance(left, np.ndarray) and isinstance(right, np.ndarray)):
        return elementwise(np.multiply, left, right)
    if (kind := _PRODUCTS.get((type(left), type(right)))) is None:
        return dot(left, right)
    rows = np.asarray(left)[:, None] if type(left) is Vector else np.atleast_2d(np.asarray(left))
    columns = np.asarray(right)[:, None] if type(right) is Vector else np.atleast_2d(right)
    if is_symbolic(left) or is_symbolic(right):
        result = np.array([[dot(row, column) for column in columns.T] for row in rows], object)
    else:
        result = spent_on(rows @ np.asarray(columns), len(columns) / _SPEED_OF_PRODUCTS)
    return as_kind(result if kind is Matrix else result.ravel(), kind)


def transposed(value: Any) -> Any:
    return value.T if type(value) is Matrix else as_kind(value, _other_way(value))


def _other_way(value: Any) -> type[np.ndarray]:
    return RowVector if type(value) is Vector else Vector


def on_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets a function of plain numbers take nodes too, as one step that is not followed."""

    def call(*arguments: Any) -> Any:
        arguments = tuple(map(settled, arguments))
        has_nodes = any(map(is_symbolic, arguments))
        return as_one_step(function, arguments) if has_nodes else function(*arguments)

    return call


inverse = on_numbers(lambda matrix: as_kind(np.linalg.inv(matrix), Matrix))


def _quotient(left: Any, right: Any) -> Any:
    is_algebra = type(right) is Matrix and isinstance(left, np.ndarray)
    return product(left, inverse(right)) if is_algebra else elementwise(np.divide, left, right)


def operated(operator: str, *operands: Any) -> Any:
    """Applies any operator that evaluates all its operands. `/` divides as reals."""
    if len(operands) == 1:
        if operator in "+'":
            return operands[0] if operator == "+" else transposed(operands[0])
        if operator == "!":
            return apply(as_number, apply(np.logical_not, operands[0]))
        return elementwise(np.negative, operands[0])
    if operator in COMPARISONS:
        return apply(as_number, apply(COMPARISONS[operator], *operands))
    if function := _ELEMENTWISE.get(operator):
        left, right = operands
        if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
            return elementwise(function, left, right)
        is_node = isinstance(left, GraphNode) or isinstance(right, GraphNode)
        return GraphNode(function, operands) if is_node else function(left, right)
    return _OTHERS[operator](*operands)


_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "+": np.add, "-": np.subtract, ".*": np.multiply, "./": np.divide, "^": np.float_power,
    ".^": np.float_power, "%": np.fmod, "%/%": _whole_quotient,
}  # fmt: skip
_OTHERS: dict[str, Callable[..., Any]] = {
    "*": product,
    "/": _quotient,
    "\\": lambda left, right: product(inverse(left), right),
}
