"""The value of a size or a bound, where it is plain arithmetic on the data."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from bfcheck.errors import InputError
from bfcheck.source.program import Program
from bfcheck.source.syntax import Declaration
from bfcheck.source.tokens import Expression, spell


def _divide(left: Any, right: Any) -> Any:
    are_integers = all(isinstance(each, int | np.integer) for each in (left, right))
    return math.trunc(left / right) if are_integers else left / right


_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: _divide,
    ast.Mod: operator.mod,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sum": np.sum,
    "prod": np.prod,
    "max": lambda *values: np.max(values),
    "min": lambda *values: np.min(values),
    "size": len,
    "num_elements": np.size,
    "choose": math.comb,
}


def evaluate(expression: Expression, data: Mapping[str, Any]) -> float | None:
    """None where the expression goes beyond arithmetic, indexing and a few reductions."""
    try:
        return float(_value(_tree(expression), data))
    except (SyntaxError, LookupError, TypeError, ValueError, ArithmeticError, RecursionError):
        return None


def shape_of(declaration: Declaration, data: Mapping[str, Any]) -> tuple[int | None, ...]:
    sizes = (evaluate(dim, data) for dim in declaration.dims)
    return tuple(None if size is None or not math.isfinite(size) else int(size) for size in sizes)


@lru_cache(maxsize=1024)
def _tree(expression: Expression) -> ast.expr:
    return ast.parse(spell(expression).replace("%/%", "/"), mode="eval").body


def _value(node: ast.expr, data: Mapping[str, Any]) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name):
            return data[name]
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return -_value(operand, data)
        case ast.BinOp(left=left, op=op, right=right):
            return _OPERATORS[type(op)](_value(left, data), _value(right, data))
        case ast.Call(func=ast.Name(id=name), args=arguments):
            return _FUNCTIONS[name](*(_value(argument, data) for argument in arguments))
        case ast.Subscript(value=array, slice=index):
            indices = index.elts if isinstance(index, ast.Tuple) else [index]
            return np.asarray(_value(array, data))[
                tuple(_value(each, data) - 1 for each in indices)
            ]
    raise ValueError(node)


def single_values(program: Program | None, data: Mapping[str, Any]) -> dict[str, Any]:
    """With `[72]` as `72` wherever the program declares one number, since R writes it so."""
    try:
        declared = program.syntax.declared("data") if program else {}
    except InputError:
        declared = {}  # Checking the program reports this, in Stan's words where it can.
    return {
        name: value.item()
        if name in declared and not declared[name].dims and getattr(value, "shape", ()) == (1,)
        else value
        for name, value in data.items()
    }
