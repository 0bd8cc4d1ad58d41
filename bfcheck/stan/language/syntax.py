"""The statements, functions and blocks of a Stan program."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bfcheck.stan.language.expressions import (
    Call,
    Expression,
    Name,
    Node,
    Variable,
    split_indices,
    unparse,
    variables_in,
    walk,
)


@dataclass(eq=False)
class Guard:
    """A loop or a condition around a statement. Under `else`, the condition is false."""

    kind: Literal["for", "while", "if", "else"]
    expression: Expression
    """The condition, or what a `for` loop goes through."""
    outer: "Guard | None" = field(repr=False)
    variable: Variable | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class Statement(Node):
    """Any statement. Declarations, assignments and `~` have subclasses, and the rest a keyword."""

    function: str
    """The function that it is in, or "" in the other blocks."""
    guard: Guard | None
    """The innermost guard around it."""
    keyword: str = ""
    """Such as `target`, `jacobian`, `return`, `for`, `if`, `{`, or the function that it calls."""
    expressions: tuple[Expression, ...] = ()
    """Those directly in it, such as the value after `target +=` or the conditions of an `if`."""
    body: Sequence["Statement"] = ()
    """The statements in its braces, loop or branches. Each knows its own guard."""

    @property
    def children(self) -> tuple[Expression, ...]:
        return self.expressions

    @property
    def guards(self) -> Iterator[Guard]:
        """All the guards around it, from the innermost out."""
        guard = self.guard
        while guard:
            yield guard
            guard = guard.outer


class SizedType(NamedTuple):
    """A declared type that is no tuple, with the sizes of all the arrays around it."""

    base: str
    array_dims: tuple[Expression, ...]
    base_dims: tuple[Expression, ...]


@dataclass(eq=False, repr=False, kw_only=True)
class Declaration(Variable, Statement):
    """The declaration of one variable. Those of `real a, b;` share the statement's span."""

    base: str
    """The type as written, without its array part: `int`, `vector`, `simplex`, `tuple`..."""
    written_type: Node
    array_dims: tuple[Expression, ...]
    base_dims: tuple[Expression, ...]
    constraints: dict[str, Expression]
    type_expressions: tuple[Expression, ...]
    """All the sizes and constraints in its type, with those of a tuple's elements."""
    parts: tuple[SizedType, ...]
    """Its own type, or for a tuple those of the elements."""

    @property
    def dims(self) -> tuple[Expression, ...]:
        is_square = self.type.base == "matrix" and len(self.base_dims) == 1
        return self.array_dims + self.base_dims * (2 if is_square else 1)

    @property
    def sizes(self) -> list[str]:
        """Its `dims` as they are written, such as `N`."""
        return [unparse(each) for each in self.dims]

    @property
    def unconstrained_type(self) -> str:
        """Its type without any bounds, as in `array[J] vector[K]`."""
        array = f"array[{unparse(*self.array_dims)}] " if self.array_dims else ""
        return array + (f"{self.base}[{unparse(*self.base_dims)}]" if self.base_dims else self.base)

    @property
    def is_plain_real(self) -> bool:
        """Whether it holds reals with no constraint but their bounds, as a simplex does not."""
        return self.base in ("real", "vector", "row_vector", "matrix")

    @property
    def bounds(self) -> dict[str, Expression]:
        given = self.constraints
        return {side: given[side] for side in ("lower", "upper") if side in given}


@dataclass(eq=False, repr=False, kw_only=True)
class Assignment(Statement):
    left: Expression
    operator: str
    value: Expression


@dataclass(eq=False, repr=False, kw_only=True)
class Tilde(Statement):
    variate: Expression
    distribution: str
    arguments: tuple[Expression, ...]
    truncation: dict[str, Expression]
    """The `lower` and `upper` limits that `T[, ]` gives."""


@dataclass(eq=False)
class Function:
    result: Variable
    """Stands for the returned value. It has the function's name and return type."""
    arguments: Sequence[Variable]
    body: Sequence[Statement]


@dataclass
class Syntax:
    blocks: dict[str, Statement] = field(default_factory=dict)
    """By name. A block's span runs from its name to its closing brace."""
    functions: dict[str, list[Function]] = field(default_factory=dict)
    """The user's functions by name, each with its overloads."""
    old_arrays: list[tuple[Node, Node]] = field(default_factory=list)
    """Each type in the array syntax from before Stan 2.33, with its misplaced brackets."""

    def statements(self, block: str) -> Sequence[Statement]:
        return self.blocks[block].body if block in self.blocks else ()

    def declared(self, block: str) -> dict[str, Declaration]:
        return {each.name: each for each in self.statements(block) if isinstance(each, Declaration)}

    def all_statements(self) -> list[Statement]:
        """Returns the blocks and every statement in them, those of functions included."""
        return list(flatten(list(self.blocks.values())))

    def nodes(self) -> Iterator[Node]:
        """Yields every statement and expression."""
        return walk(*self.all_statements())

    def tildes(self) -> list[Tilde]:
        return [each for each in self.all_statements() if isinstance(each, Tilde)]

    def definitions(self, node: Node) -> list[Function]:
        """Returns the user's functions that a call, a `~` or a function's name may refer to."""
        names = []
        if isinstance(node, Tilde):
            names = [f"{node.distribution}_lpdf", f"{node.distribution}_lpmf"]
        elif isinstance(node, Call) or (isinstance(node, Name) and not node.variable):
            names = [node.label.replace("_lupdf", "_lpdf").replace("_lupmf", "_lpmf")]
        return [each for name in names for each in self.functions.get(name, ())]


def flatten(statements: Sequence[Statement]) -> Iterator[Statement]:
    """Yields the statements and all those inside them, in the order written."""
    for statement in statements:
        yield statement
        yield from flatten(statement.body)


def assigned_in(*statements: Statement) -> set[Variable]:
    targets = (each.left for each in flatten(statements) if isinstance(each, Assignment))
    return variables_in(*(split_indices(each)[0] for each in targets))
