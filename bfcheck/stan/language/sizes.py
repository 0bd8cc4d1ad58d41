"""The value of a size or a bound, where it is plain arithmetic on the data."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from bfcheck.base.errors import InputError
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import Declaration

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": lambda *values: sum(values),
    "-": lambda first, second=None: -first if second is None else first - second,
    "*": np.multiply,
    "/": np.divide,
    "%/%": np.divide,
    "%": np.fmod,
    "sqrt": np.sqrt,
    "inv_sqrt": lambda value: 1 / np.sqrt(value),
    "sum": np.sum,
    "prod": np.prod,
    "max": lambda *values: np.max(values),
    "min": lambda *values: np.min(values),
    "size": np.size,
    "num_elements": np.size,
    "choose": lambda n, k: math.comb(int(n), int(k)),
}


def evaluate(expression: Expression | None, data: Mapping[str, Any]) -> float | None:
    """Returns the value, or None if it takes more than arithmetic, indices and a few sums."""
    return _folded(expression, partial(_value, data))


def evaluate_angle(expression: Expression | None, data: Mapping[str, Any]) -> float | None:
    """Also knows `pi()`, which is otherwise left as written for the reader."""

    def value(node: Expression, operands: list[Any]) -> Any:
        is_pi = isinstance(node, tree.Call) and node.label == "pi"
        return math.pi if is_pi else _value(data, node, operands)

    return _folded(expression, value)


def _folded(expression: Expression | None, value: Callable[..., Any]) -> float | None:
    try:
        with np.errstate(all="raise"):
            return float(tree.fold(expression, value)) if expression else None
    except (LookupError, TypeError, ValueError, ArithmeticError):
        return None


def shape_of(declaration: Declaration, data: Mapping[str, Any]) -> tuple[int | None, ...]:
    sizes = (evaluate(dim, data) for dim in declaration.dims)
    return tuple(None if size is None or not math.isfinite(size) else int(size) for size in sizes)


def _value(data: Mapping[Any, Any], node: Expression, operands: list[Any]) -> Any:
    match node:
        case tree.Literal(text):
            return float(text.replace("_", ""))
        case tree.Name(name, variable=tree.Variable(origin="data")):
            return np.asarray(data[name], float)
        case tree.Name(variable=Declaration() as declared):
            return data[declared]  # A caller may have worked out the value of a constant.
        case tree.Index() if all(each >= 1 for each in operands[1:]):
            return operands[0][tuple(int(each) - 1 for each in operands[1:])]
        case tree.Call("size", (container,)) if container.type.array_rank:
            return len(operands[0])  # Of a matrix, Stan counts the elements.
        case tree.Operation("*" | "/") if not any(each.type.is_scalar for each in node.operands):
            pass  # Matrix algebra.
        case tree.Operation(name) | tree.Call(name) if node.type != tree.UNKNOWN:
            value = _FUNCTIONS[name](*operands)
            return np.trunc(value) if node.type == tree.INT else value
    raise ValueError(node.label)


def unwrapped(program: Program, data: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the data without the axis that R adds to a number, as in `[72]`, or in `scale(y)`."""
    try:
        declared = program.syntax.declared("data")
    except InputError:
        declared = {}  # Checking the program reports this, in Stan's words where it can.
    found = dict(data)
    for name in declared.keys() & data.keys():
        rank, shape = len(declared[name].dims), getattr(data[name], "shape", ())
        if rank < 2 and shape[rank:] == (1,):
            found[name] = data[name][:, 0] if rank else data[name].item()
    return found
