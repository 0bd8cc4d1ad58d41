"""Which operands of a density count as data, and so which constants `~` drops from it."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from bfcheck.models.source.analysis.densities import Density, density_at
from bfcheck.models.source.analysis.flow import SIZE_FUNCTIONS
from bfcheck.models.source.language import expressions as tree
from bfcheck.models.source.language.expressions import Call, Expression, Name, Node, Variable, walk
from bfcheck.models.source.language.syntax import Function, Syntax, Tilde, flatten


class Evaluation(NamedTuple):
    """A density that drops constants, in one call of the function that it is in."""

    density: Density
    is_data: tuple[bool, ...]
    """For the variate and each argument, whether Stan takes it for data."""
    is_declared_data: tuple[bool, ...]
    """Whether that also shows in the declarations, which is all that the embedded engine reads."""


class _Frame(NamedTuple):
    """One call of a function, or the blocks outside any."""

    data: frozenset[Variable] = frozenset()
    declared_data: frozenset[Variable] = frozenset()
    locals_are_data: bool = False


def evaluations(syntax: Syntax) -> Iterator[Evaluation]:
    pending: list[tuple[Function | None, _Frame]] = [(None, _Frame())]
    for function, frame in pending:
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
                    tuple(_is_data(each, frame) for each in operands),
                    tuple(_is_declared_data(syntax, each, frame) for each in operands),
                )
            for callee, passed in called.items():
                data = frozenset(name for name, value in passed if _is_data(value, frame))
                declared = (
                    name for name, value in passed if _is_declared_data(syntax, value, frame)
                )
                call = callee, _Frame(data, frozenset(declared), len(data) == len(passed))
                pending += [call] if call not in pending else []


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
    return any(_may_vary(each, data_arguments) for each in tree.variables_in(expression))


def _may_vary(variable: Variable, data: Collection[Variable]) -> bool:
    if variable.type.base == "int" or variable.is_marked_data or variable in data:
        return False
    if variable.origin == "loop" and variable.value:
        return not isinstance(variable.value, tree.Range) and may_vary(variable.value, data)
    return variable.origin not in ("data", "transformed data")


def _is_data(expression: Expression, frame: _Frame) -> bool:
    def values(node: Node) -> Sequence[Node]:
        if isinstance(node, Expression) and node.type.base == "int":
            return ()
        return node.children[:1] if isinstance(node, tree.Index) else node.children

    used = (each.variable for each in walk(expression, into=values) if isinstance(each, Name))
    return frame.locals_are_data or not any(each and _may_vary(each, frame.data) for each in used)


def _is_declared_data(syntax: Syntax, expression: Expression, frame: _Frame) -> bool:
    if isinstance(expression, Name) and expression.variable in frame.declared_data:
        return True  # The engine puts the value in place of an argument that stands alone.
    if expression.type.base == "int":
        return True
    for node in walk(expression, into=lambda at: () if _is_size(at) else at.children):
        if isinstance(node, Name) and (may_vary(node) or _is_real_loop_variable(node)):
            return False
        if isinstance(node, Call) and node.type.base != "int" and syntax.definitions(node):
            return False
    return True


def _is_real_loop_variable(name: Name) -> bool:
    return bool(name.variable and name.variable.origin == "loop" and name.type.base != "int")


def _is_size(node: Node) -> bool:
    return isinstance(node, Call) and node.label in SIZE_FUNCTIONS
