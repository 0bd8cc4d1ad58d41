"""Evaluates Stan's expressions."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from bfcheck.base.work import spend
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression, Variable
from bfcheck.stan.language.syntax import Function, Syntax
from bfcheck.stan.tracing.containers import (
    KINDS,
    Matrix,
    RowVector,
    array_rank,
    as_kind,
    chosen,
    indexed,
    spent_on,
)
from bfcheck.stan.tracing.densities import call_distribution
from bfcheck.stan.tracing.functions import call_function
from bfcheck.stan.tracing.graph import GraphNode, Untraceable, apply, both, either
from bfcheck.stan.tracing.operators import as_number, operated
from bfcheck.stan.tracing.solvers import call_solver

_DENSITY = re.compile(r"(.+)_(lp[dm]f|lc?cdf|cdf)")
_WORK_OF_DENSITY, _PASSES_OF_DENSITY = 3, 10


class DependsOnUnknown(Untraceable):
    """A size or a number of repetitions is unknown."""

    @classmethod
    def because_of(cls, what: str, node: GraphNode) -> "DependsOnUnknown":
        return cls(f"{what} depends on `{node.latest.name}`, which is simulated")


class Evaluator(ABC):
    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax
        self.values: dict[Variable, Any] = {}
        """A variable that could not be computed holds the reason, which is raised if it is read."""
        self._evaluators: dict[type, Callable[[Any], Any]] = {
            tree.Literal: _literal,
            tree.Name: self._name,
            tree.Operation: self._operation,
            tree.Call: self._call,
            tree.Index: self._index,
            tree.Collection: self._collection,
        }

    @abstractmethod
    def run_function(self, function: Function, arguments: Sequence[Any]) -> Any: ...

    @abstractmethod
    def evaluate_if(self, condition: GraphNode, expression: Expression) -> Any:
        """What the expression adds to the target, or rejects, holds only under the condition."""

    def evaluate(self, expression: Expression) -> Any:
        if type(expression) not in self._evaluators:
            raise Untraceable("bfcheck cannot follow tuples")
        return self._evaluators[type(expression)](expression)

    def whole_number(self, expression: Expression, what: str) -> int:
        if isinstance(value := self.evaluate(expression), GraphNode):
            raise DependsOnUnknown.because_of(what, value)
        return int(value)

    def indices(self, expressions: Sequence[Expression]) -> list[Any]:
        return [
            self._slice(each) if isinstance(each, tree.Range) else self.evaluate(each)
            for each in expressions
        ]

    def _slice(self, span: tree.Range) -> slice:
        limits = [self.whole_number(each, "this range") for each in span.operands]
        start = limits[0] - 1 if span.label.startswith("a") else 0
        stop = limits[-1] if span.label.endswith("b") else None
        return slice(0, 0) if stop is not None and stop <= start else slice(start, stop)

    def _name(self, name: tree.Name) -> Any:
        assert name.variable
        if isinstance(value := self.values[name.variable], Untraceable):
            raise value
        return value

    def _index(self, node: tree.Index) -> Any:
        return indexed(self.evaluate(node.operands[0]), self.indices(node.operands[1:]))

    def _collection(self, node: tree.Collection) -> Any:
        if node.label == "(":
            raise Untraceable("bfcheck cannot follow tuples")
        parts = list(map(self.evaluate, node.operands))
        is_nested = bool(parts) and isinstance(parts[0], np.ndarray)
        values = np.array(parts)
        if node.label == "{":
            return as_kind(values, type(parts[0]) if is_nested else np.ndarray)
        values = values if values.dtype == object else values.astype(float)
        return as_kind(values, Matrix if is_nested else RowVector)

    def _operation(self, node: tree.Operation) -> Any:
        # A long sum leans to the left, and would be too deep for recursion.
        chain: list[Expression] = [node]
        while isinstance(left := chain[-1].operands[0], tree.Operation):
            chain.append(left)
        value = self.evaluate(left)
        for each in reversed(chain):
            value = self._operated(each, value)
        return value

    def _operated(self, node: Expression, first: Any) -> Any:
        operator, rest = node.label, node.operands[1:]
        if operator == "?":
            if isinstance(first, GraphNode):
                otherwise = apply(np.logical_not, first)
                return chosen(first, *map(self.evaluate_if, (first, otherwise), rest))
            return self.evaluate(rest[0] if first else rest[1])
        if operator in ("&&", "||"):
            if not isinstance(first, GraphNode) and bool(first) == (operator == "||"):
                return int(bool(first))
            if isinstance(first, GraphNode):
                is_needed = first if operator == "&&" else apply(np.logical_not, first)
                second = self.evaluate_if(is_needed, rest[0])
            else:
                second = self.evaluate(rest[0])
            second = apply(np.not_equal, second, 0)
            return apply(as_number, (both if operator == "&&" else either)(first, second))
        operands = [first, *map(self.evaluate, rest)]
        is_whole = operator in ("/", "./") and all(map(_is_integer, operands, node.operands))
        return operated("%/%" if is_whole else operator, *operands)

    def _call(self, node: tree.Call) -> Any:
        passed = node.operands[0] if node.operands else None
        if isinstance(passed, tree.Name) and not passed.variable:
            arguments = list(map(self.evaluate, node.operands[1:]))
            return self.solve(node.label, partial(self.call, passed.label), arguments)
        arguments = list(map(self.evaluate, node.operands))
        if node.label in ("divide", "elt_divide") and all(
            map(_is_integer, arguments, node.operands)
        ):
            return operated("%/%", *arguments)
        return self.call(node.label, *arguments, written=node.operands)

    def solve(self, name: str, function: Callable[..., Any], arguments: list[Any]) -> Any:
        return _supported(name, call_solver(name, function, arguments))

    def call(self, name: str, *arguments: Any, written: Sequence[Expression] = ()) -> Any:
        """`written` are the arguments' expressions, whose types pick among overloads."""
        name = name.replace("_lupdf", "_lpdf").replace("_lupmf", "_lpmf")
        if own := self.overload(name, arguments, written):
            return self.run_function(own, arguments)
        if density := _DENSITY.fullmatch(name):
            spend(_WORK_OF_DENSITY)
            spent_on(arguments[0], _PASSES_OF_DENSITY)
            found = call_distribution(density[1], density[2], arguments[0], list(arguments[1:]))
            return _supported(name, found)
        return _supported(name, spent_on(call_function(name, list(arguments))))

    def overload(
        self, name: str, arguments: Sequence[Any], written: Sequence[Expression] = ()
    ) -> Function | None:
        """Returns the user's function that takes these arguments, with the fewest promotions."""
        fitting = [
            each
            for each in self.syntax.functions.get(name, ())
            if len(each.arguments) == len(arguments) and each.body[0].keyword != ";"
            if all(map(_has_shape_of, each.arguments, arguments))
        ]
        if len(fitting) < 2:
            return fitting[0] if fitting else None
        are_integers = list(map(_is_integer, arguments, written or repeat(None)))
        return min(fitting, key=lambda each: sum(map(_mismatch, each.arguments, are_integers)))


def _supported(name: str, result: Any) -> Any:
    if result is NotImplemented:
        raise Untraceable(f"bfcheck cannot evaluate `{name}` outside Stan")
    return result


def _literal(node: tree.Literal) -> Any:
    if node.type == tree.INT:
        return int(node.label)
    return np.float64(node.label.replace("_", "")) if node.type == tree.REAL else node.label


def _is_integer(value: Any, written: Expression | None) -> bool:
    if written and written.type != tree.UNKNOWN:
        return written.type.base == "int"
    if isinstance(value, np.ndarray) and value.size:
        value = value.flat[0]
    if isinstance(value, GraphNode):
        return value.latest.is_integer and value is value.latest
    return np.asarray(value).dtype.kind in "iu"


def _has_shape_of(argument: Variable, value: Any) -> bool:
    kind = type(value) if isinstance(value, np.ndarray) else np.ndarray
    declared = argument.type
    return KINDS.get(declared.base, np.ndarray) is kind and array_rank(value) == declared.array_rank


def _mismatch(argument: Variable, is_integer: bool) -> int:
    """An integer may be promoted to a real. A real for an integer is the last resort."""
    if argument.type.base == "int":
        return 0 if is_integer else 100
    return 1 if is_integer else 0
