"""Which branches and loops may take their course only once the parameters are known."""

from collections.abc import Iterator, Sequence

from bfcheck.stan.factors.activity import passed_arguments
from bfcheck.stan.language.expressions import (
    Call,
    Name,
    Node,
    Variable,
    walk,
)
from bfcheck.stan.language.flow import SIZE_FUNCTIONS
from bfcheck.stan.language.syntax import (
    Assignment,
    Declaration,
    Statement,
    Syntax,
    assigned_in,
    flatten,
)


def undecided_statements(syntax: Syntax) -> list[Statement]:
    """Returns every `while`, and each `if` and `for` whose course a parameter may change.

    It ignores the order of statements and merges the calls of a function, so it may find too many.
    """
    blocks = (each for name, each in syntax.blocks.items() if name != "transformed data")
    statements = list(flatten(list(blocks)))
    if not any(each.keyword in ("if", "for", "while") for each in statements):
        return []
    varying: set[Variable] = set(syntax.declared("parameters").values())
    while new := set(_made_to_vary(syntax, statements, varying)) - varying:
        varying |= new
    return [each for each in statements if _is_undecided(each, varying)]


def _made_to_vary(
    syntax: Syntax, statements: Sequence[Statement], varying: set[Variable]
) -> Iterator[Variable]:
    for each in statements:
        if _is_undecided(each, varying):
            yield from assigned_in(each)
        if _varies(each, varying):
            if isinstance(each, Declaration):
                yield each
            elif isinstance(each, Assignment):
                yield from assigned_in(each)
            elif each.body and (guard := each.body[0].guard) and guard.variable:
                yield guard.variable
        for node in walk(each):
            for pairs in passed_arguments(syntax, node).values():
                yield from (name for name, value in pairs if _varies(value, varying))
            if isinstance(node, Name):  # A solver may pass a function anything.
                yield from (name for own in syntax.definitions(node) for name in own.arguments)


def _is_undecided(statement: Statement, varying: set[Variable]) -> bool:
    if statement.keyword != "for":
        is_branch = statement.keyword == "if"
        return statement.keyword == "while" or (is_branch and _varies(statement, varying))
    jumps = (x for x in flatten(statement.body) if x.keyword in ("break", "continue", "return"))
    conditions = (guard.expression for each in jumps for guard in each.guards)
    return any(_varies(each, varying) for each in (statement, *conditions))


def _varies(node: Node, varying: set[Variable]) -> bool:
    def values(part: Node) -> Sequence[Node]:
        return () if isinstance(part, Call) and part.label in SIZE_FUNCTIONS else part.children

    return any(
        each.variable in varying
        if isinstance(each, Name)
        else isinstance(each, Call) and each.label.endswith(("target", "_lp", "_rng"))
        for each in walk(node, into=values)
    )
