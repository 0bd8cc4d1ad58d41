"""The statements of a Stan program. Expressions stay as tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from bfcheck.source.tokens import Expression


@dataclass(frozen=True, kw_only=True)
class Statement:
    """Any statement; used as it is for `print`, `break`, `continue` and `;`."""

    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class Declaration(Statement):
    name: str
    base: str
    """The type without its array part: `int`, `vector`, `simplex`, `tuple`..."""
    type_tokens: Expression
    array_dims: tuple[Expression, ...]
    base_dims: tuple[Expression, ...]
    constraints: dict[str, Expression]
    value: Expression
    old_array_suffix: Expression
    """The `[N]` after the name in the syntax from before Stan 2.33."""

    @property
    def dims(self) -> tuple[Expression, ...]:
        is_square = (
            self.base.startswith(("cov_", "corr_", "cholesky_")) and len(self.base_dims) == 1
        )
        return self.array_dims + self.base_dims * (2 if is_square else 1)

    @property
    def bounds(self) -> dict[str, Expression]:
        return {
            side: self.constraints[side] for side in ("lower", "upper") if side in self.constraints
        }


@dataclass(frozen=True, kw_only=True)
class Assignment(Statement):
    variable: Expression
    value: Expression


@dataclass(frozen=True, kw_only=True)
class Tilde(Statement):
    variate: Expression
    distribution: str
    arguments: tuple[Expression, ...]
    truncation: Expression


@dataclass(frozen=True, kw_only=True)
class Increment(Statement):
    """`target += value;` or `jacobian += value;`."""

    value: Expression


@dataclass(frozen=True, kw_only=True)
class Effect(Statement):
    """A call used as a statement, such as `reject(...)` or an `_lp` function, or a `return`."""

    keyword: str
    value: Expression


@dataclass(frozen=True, kw_only=True)
class Compound(Statement):
    """Braces, a loop or a conditional, with its condition or range."""

    header: Expression = ()
    loop_variable: str | None = None
    body: tuple[Statement, ...]


@dataclass(frozen=True, kw_only=True)
class Function:
    name: str
    arguments: tuple[str, ...]
    body: tuple[Statement, ...]


@dataclass(frozen=True)
class Syntax:
    blocks: dict[str, Compound] = field(default_factory=dict)
    """By name. A block's span runs from its name to its closing brace."""
    functions: tuple[Function, ...] = ()

    def statements(self, block: str) -> tuple[Statement, ...]:
        return self.blocks[block].body if block in self.blocks else ()

    def declared(self, block: str) -> dict[str, Declaration]:
        return {each.name: each for each in self.statements(block) if isinstance(each, Declaration)}

    def everything(self) -> Iterator[Statement]:
        """Every statement at any depth, those of functions included."""
        bodies = [each.body for each in self.functions]
        for body in bodies + [each.body for each in self.blocks.values()]:
            yield from (statement for statement, _ in walk(body))


def walk(
    statements: Sequence[Statement], guards: tuple[Compound, ...] = ()
) -> Iterator[tuple[Statement, tuple[Compound, ...]]]:
    """Each simple statement with the loops and conditionals around it."""
    for statement in statements:
        if isinstance(statement, Compound):
            yield from walk(statement.body, (*guards, statement) if statement.header else guards)
        else:
            yield statement, guards
