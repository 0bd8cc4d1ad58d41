"""Which data and parameters each expression of a program can depend on.

The analysis ignores the order of statements and merges the calls of a function, so it may find
more dependence than there is, never less.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bfcheck.source.syntax import (
    Assignment,
    Compound,
    Declaration,
    Effect,
    Statement,
    Syntax,
    Tilde,
    walk,
)
from bfcheck.source.tokens import Expression, calls, names, top_level, without_indices

_SIZE_FUNCTIONS = ("size", "num_elements", "rows", "cols", "dims")
_GLOBAL = ""


class Scoped(NamedTuple):
    """An expression and the function whose variables it sees."""

    scope: str
    tokens: Expression


class Site(NamedTuple):
    """A statement, and the conditions and loop ranges around it."""

    scope: str
    statement: Statement
    guards: tuple[Scoped, ...]


class Flow:
    def __init__(self, syntax: Syntax) -> None:
        self.data = syntax.declared("data")
        self.parameters = syntax.declared("parameters")
        self.sites: list[Site] = []
        """The statements that can run while the density is evaluated."""
        self._syntax = syntax
        self._values: dict[tuple[str, str], list[Scoped]] = defaultdict(list)
        self._controls: dict[tuple[str, str], list[Scoped]] = defaultdict(list)
        self._entered: set[str] = set()
        self._callers: dict[str, list[Scoped]] = defaultdict(list)
        for block in ("transformed data", "transformed parameters", "model"):
            self._read(_GLOBAL, syntax.statements(block))

    def _read(self, scope: str, statements: tuple[Statement, ...]) -> None:
        for statement, compounds in walk(statements):
            guards = tuple(Scoped(scope, compound.header) for compound in compounds)
            self.sites.append(Site(scope, statement, guards))
            for compound in compounds:
                self._bind_loop_variable(scope, compound)
            if isinstance(statement, Declaration):
                self._assign((scope, statement.name), Scoped(scope, statement.value), ())
            elif isinstance(statement, Assignment):
                # `(a, b) = f(x)` assigns to each name outside the indices.
                for name in names(without_indices(statement.variable)):
                    controls = (*guards, Scoped(scope, statement.variable))
                    self._assign((scope, name), Scoped(scope, statement.value), controls)
            elif isinstance(statement, Effect) and statement.keyword == "return":
                self._assign((scope, "return"), Scoped(scope, statement.value), guards)
            for name, arguments in _calls_of(statement, compounds):
                self._enter(name, [Scoped(scope, argument) for argument in arguments], guards)

    def _bind_loop_variable(self, scope: str, loop: Compound) -> None:
        """In `for (value in y)` the variable is the data. In `for (n in 1:N)` it is an index."""
        is_range = any(token.text == ":" for _, token in top_level(loop.header))
        if loop.loop_variable and not is_range:
            self._assign((scope, loop.loop_variable), Scoped(scope, loop.header), ())

    def _assign(self, key: tuple[str, str], value: Scoped, controls: Iterable[Scoped]) -> None:
        self._values[key].append(value)
        self._controls[key] += controls

    def _enter(self, name: str, arguments: list[Scoped], guards: tuple[Scoped, ...]) -> None:
        overloads = [each for each in self._syntax.functions if each.name == _defined_name(name)]
        for function in overloads:
            self._callers[function.name] += guards
            for formal, actual in zip(function.arguments, arguments, strict=False):
                self._assign((function.name, formal), actual, ())
        if overloads and overloads[0].name not in self._entered:
            self._entered.add(overloads[0].name)
            for function in overloads:
                self._read(function.name, function.body)

    def conditions(self, site: Site) -> tuple[Scoped, ...]:
        """What decides whether, and how often, the statement runs."""
        return (*site.guards, *self._callers[site.scope])

    def behind(self, *expressions: Scoped, values_only: bool = False) -> list[Scoped]:
        """The expressions, and all those whose values flow into them.

        `values_only` leaves out indices, sizes and conditions.
        """
        found: dict[Scoped, None] = {}
        pending = list(expressions)
        while pending:
            scope, tokens = expression = pending.pop()
            if expression not in found:
                found[expression] = None
                for name in names(_value_part(tokens) if values_only else self.sized(expression)):
                    pending += self._values.get((scope, name), ())
                    if not values_only:
                        pending += self._controls.get((scope, name), ())
        return list(found)

    def returned_by(self, expressions: Iterable[Scoped]) -> list[Scoped]:
        """All that flows into the results of the user's functions that the expressions mention."""
        found: dict[Scoped, None] = {}
        pending = list(expressions)
        while pending:
            for name in names(pending.pop().tokens):
                results = self._values.get((_defined_name(name), "return"), [])
                if new := [each for each in results if each not in found]:
                    inside = [each for each in self.behind(*new) if each.scope != _GLOBAL]
                    pending += inside
                    found.update(dict.fromkeys(inside))
        return list(found)

    def roots(self, *expressions: Scoped, values_only: bool = False) -> set[str]:
        """The data and parameters behind the expressions."""
        mentioned: set[str] = set()
        for expression in self.behind(*expressions, values_only=values_only):
            if expression.scope == _GLOBAL:
                tokens = _value_part(expression.tokens) if values_only else self.sized(expression)
                mentioned |= names(tokens)
        return mentioned & (self.data.keys() | self.parameters.keys())

    def sized(self, expression: Scoped) -> Expression:
        """With the declared sizes of `y` in place of `rows(y)`, which ignores its values."""
        declared = self.data | self.parameters if expression.scope == _GLOBAL else {}
        replaced = {
            call.arguments[0][0]: sum(declared[call.arguments[0][0].text].dims, ())
            for call in calls(expression.tokens)
            if call.name in _SIZE_FUNCTIONS and call.arguments and call.arguments[0]
            if call.arguments[0][0].text in declared
        }
        return tuple(new for token in expression.tokens for new in replaced.get(token, (token,)))


def _value_part(tokens: Expression) -> Expression:
    sizes = {
        token for call in calls(tokens) if call.name in _SIZE_FUNCTIONS for token in call.tokens
    }
    return tuple(token for token in without_indices(tokens) if token not in sizes)


def _defined_name(name: str) -> str:
    return name.replace("_lupdf", "_lpdf").replace("_lupmf", "_lpmf")


def _calls_of(
    statement: Statement, compounds: tuple[Compound, ...]
) -> Iterator[tuple[str, tuple[Expression, ...]]]:
    expressions = [getattr(statement, "value", ()), *(compound.header for compound in compounds)]
    if isinstance(statement, Tilde):
        expressions += [statement.variate, *statement.arguments]
        for suffix in ("_lpdf", "_lpmf"):
            yield statement.distribution + suffix, (statement.variate, *statement.arguments)
    for expression in expressions:
        for name, arguments, _ in calls(expression):
            if name.startswith("reduce_sum") and len(arguments) > 2 and arguments[0]:
                # The partial sum takes the slice, its start and end, then the shared arguments.
                yield arguments[0][0].text, (arguments[1], (), (), *arguments[3:])
            else:
                yield name, arguments
