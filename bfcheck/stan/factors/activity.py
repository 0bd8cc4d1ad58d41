"""Which operands of a density count as data, and so which constants `~` drops from it."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from bfcheck.stan.factors.densities import Density, density_at
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Call, Expression, Name, Node, Variable, walk
from bfcheck.stan.language.flow import SIZE_FUNCTIONS
from bfcheck.stan.language.syntax import Function, Syntax, Tilde, flatten


class Evaluation(NamedTuple):
    """A density that drops constants, in one call of the function that it is in."""

    density: Density
    is_data: tuple[bool, ...]
    """For the variate and each argument, whether Stan takes it for data."""
    is_declared_data: tuple[bool, ...]
    """Whether that also shows in the declarations, which is all that the embedded engine reads."""


class _KnownData(NamedTuple):
    """In one call of a function, or in the blocks outside any."""

    data: frozenset[Variable] = frozenset()
    declared_data: frozenset[Variable] = frozenset()
    locals_are_data: bool = False


def evaluations(syntax: Syntax) -> Iterator[Evaluation]:
    pending: list[tuple[Function | None, _KnownData]] = [(None, _KnownData())]
    for function, known in pending:
        body = function.body if function else syntax.statements("model")
        outside = () if function else syntax.statements("transformed parameters")
        for node in walk(*flatten([*outside, *body])):
            density = density_at(node)
            if density and not density.drops_constants:
                continue
            called = passed_arguments(syntax, node)
            if density and not called:
                operands = (density.variate, *density.arguments)
                yield Evaluation(
                    density,
                    tuple(_is_data(each, known) for each in operands),
                    tuple(_is_declared_data(syntax, each, known) for each in operands),
                )
            for callee, passed in called.items():
                data = frozenset(name for name, value in passed if _is_data(value, known))
                declared = (
                    name for name, value in passed if _is_declared_data(syntax, value, known)
                )
                call = callee, _KnownData(data, frozenset(declared), len(data) == len(passed))
                if call not in pending:
                    pending.append(call)


def passed_arguments(
    syntax: Syntax, node: Node
) -> dict[Function, list[tuple[Variable, Expression]]]:
    """Returns the user's functions that a call or a `~` may run, with each argument's value."""
    if not isinstance(node, Call | Tilde):
        return {}
    values = (node.variate, *node.arguments) if isinstance(node, Tilde) else node.operands
    return {
        function: list(zip(function.arguments, values, strict=True))
        for function in syntax.definitions(node)
        if len(function.arguments) == len(values)
    }


def may_vary(expression: Expression, data_arguments: Collection[Variable] = ()) -> bool:
    """Whether Stan's compiler would refuse it as a `data` argument."""
    return any(_varies(node, data_arguments) for node in walk(expression))


def _varies(node: Node, data_arguments: Collection[Variable]) -> bool:
    if isinstance(node, Call):
        return node.label == "target" or node.label.endswith("_lp")
    if not isinstance(node, Name) or not (variable := node.variable) or node.type.base == "int":
        return False
    is_data = variable.origin in ("data", "transformed data") or variable.is_marked_data
    return not is_data and variable not in data_arguments


def _is_data(expression: Expression, known: _KnownData) -> bool:
    def values(node: Node) -> Sequence[Node]:
        if isinstance(node, Expression) and node.type.base == "int":
            return ()
        if container := _looped_over(node):
            return [container]
        return node.children[:1] if isinstance(node, tree.Index) else node.children

    parts = (each for each in walk(expression, into=values) if not _looped_over(each))
    return known.locals_are_data or not any(_varies(each, known.data) for each in parts)


def _looped_over(node: Node) -> Expression | None:
    variable = node.variable if isinstance(node, Name) else None
    return variable.value if variable and variable.origin == "loop" else None


def _is_declared_data(syntax: Syntax, expression: Expression, known: _KnownData) -> bool:
    def values(node: Node) -> Sequence[Node]:
        return () if isinstance(node, Call) and node.label in SIZE_FUNCTIONS else node.children

    def is_own_real(node: Node) -> bool:
        return isinstance(node, Call) and node.type.base != "int" and bool(syntax.definitions(node))

    # The engine puts the value in place of an argument that stands alone.
    is_passed_on = isinstance(expression, Name) and expression.variable in known.declared_data
    if is_passed_on or expression.type.base == "int":
        return True
    return not any(_varies(each, ()) or is_own_real(each) for each in walk(expression, into=values))
