"""Expression trees, and the ways to go through them.

Nodes compare by identity and are made for `match`, as in `case Call("log", (argument,))`. A long
sum is a deep tree, so use `walk` or `fold`, which do not recurse.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple, TypeVar

T = TypeVar("T")


class Type(NamedTuple):
    """A Stan type without its sizes and constraints: `array[2] simplex[3]` is `("vector", 1)`."""

    base: str
    array_rank: int = 0
    slots: tuple["Type", ...] = ()
    """The types of a tuple's elements."""

    @property
    def is_scalar(self) -> bool:
        return not self.array_rank and self.base in ("int", "real", "complex")

    @property
    def rank(self) -> int:
        """The number of indices that pick one number."""
        return self.array_rank + {"vector": 1, "row_vector": 1, "matrix": 2}.get(self.base, 0)

    @property
    def is_container(self) -> bool:
        """An unknown type is neither a scalar nor a container."""
        return self != UNKNOWN and not self.is_scalar


INT, REAL, UNKNOWN = Type("int"), Type("real"), Type("unknown")


@dataclass(eq=False, repr=False)
class Node:
    """An expression or a statement, which is `source[start:end]`."""

    _: KW_ONLY
    source: str
    start: int
    end: int

    @property
    def children(self) -> tuple["Expression", ...]:
        """The expressions directly inside it, in the order written."""
        return ()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {unparse(self)}>"


@dataclass(eq=False, repr=False)
class Variable(Node):
    """A declared variable, a loop variable or a function's argument."""

    name: str
    origin: str
    """The block that declares it at its top level, or `local`, `loop` or `argument`."""
    type: Type = UNKNOWN
    value: "Expression | None" = None
    """Its initial value, or the range or container that its loop goes through."""

    @property
    def is_marked_data(self) -> bool:
        """Whether it is a function's argument with the word `data` before its type."""
        return self.origin == "argument" and unparse(self).startswith("data ")


@dataclass(eq=False, repr=False)
class Expression(Node):
    """Any expression. Parentheses around it are part of its span, and have no node."""

    label: str
    """The operator, name, bracket or literal text that tells it from others of its class."""
    operands: tuple["Expression", ...] = ()
    type: Type = field(default=UNKNOWN, kw_only=True)
    is_parenthesised: bool = field(default=False, kw_only=True)

    @property
    def children(self) -> tuple["Expression", ...]:
        return self.operands


class Literal(Expression):
    """A number or a string."""


class Name(Expression):
    """The use of a variable, or a function that is passed to another and has no `variable`."""

    variable: Variable | None = None


class Operation(Expression):
    """An operator with one operand or two, or `?` with three."""


class Call(Expression):
    """A function with its arguments."""


class Index(Expression):
    """A container, then its indices."""


class Range(Expression):
    """An index or a loop's range. The label shows its limits: `a:b`, `a:`, `:b` or `:`."""


class Projection(Expression):
    """An element of a tuple. The label is its number."""


class Collection(Expression):
    """An array, a row vector or matrix, or a tuple, labelled `{`, `[` or `(`."""


def unparse(*nodes: Node) -> str:
    """Returns the Stan text of the nodes on one line, with commas between them."""
    return ", ".join(" ".join(each.source[each.start : each.end].split()) for each in nodes)


def walk(
    *nodes: Node, into: Callable[[Node], Iterable[Node]] = lambda node: node.children
) -> Iterator[Node]:
    """Yields the nodes and all below them, parents first. `into` picks the children to visit."""
    pending = list(reversed(nodes))
    while pending:
        yield (node := pending.pop())
        pending += reversed(list(into(node)))


def fold(expression: Expression, combine: Callable[[Expression, list[T]], T]) -> T:
    """Computes a result from the leaves up. `combine` gets a node and its operands' results."""
    results: dict[Node, T] = {}
    for node in reversed(list(walk(expression))):
        assert isinstance(node, Expression)
        results[node] = combine(node, [results[each] for each in node.operands])
    return results[expression]


def structure(*nodes: Node) -> tuple[object, ...]:
    """Returns a key that is equal for the same expressions, however spaced and parenthesised."""
    found = (each for each in walk(*nodes) if isinstance(each, Expression))
    return tuple((type(each), each.label, len(each.operands)) for each in found)


def variables_in(*nodes: Node) -> set[Variable]:
    return {each.variable for each in walk(*nodes) if isinstance(each, Name) and each.variable}


def labels_in(*nodes: Node) -> set[str]:
    """Returns the operators that the nodes use, and the functions that they call."""
    return {each.label for each in walk(*nodes) if isinstance(each, Operation | Call)}


def calls_ending(suffixes: str | tuple[str, ...], *nodes: Node) -> bool:
    """Whether the nodes call a function whose name ends so, as in `_rng` or `_lp`."""
    return any(each.endswith(suffixes) for each in labels_in(*nodes))


def split_indices(expression: Expression) -> tuple[Expression, tuple[Expression, ...]]:
    """Splits `x[i][j, k]` into `x` and its three indices."""
    indices: tuple[Expression, ...] = ()
    while isinstance(expression, Index):
        expression, indices = expression.operands[0], expression.operands[1:] + indices
    return expression, indices


def summands(expression: Expression) -> list[tuple[Expression, bool]]:
    """Returns each term of a sum, and whether it is subtracted. A bracketed sum is one term."""
    terms = []
    while expression.label in ("+", "-") and len(expression.operands) == 2:
        if expression.is_parenthesised:
            break
        terms.append((expression.operands[1], expression.label == "-"))
        expression = expression.operands[0]
    return [(expression, False), *reversed(terms)]
