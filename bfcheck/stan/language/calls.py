"""Which of the user's functions call which."""

from collections.abc import Callable, Iterator, Sequence

from bfcheck.stan.language.expressions import Node, walk
from bfcheck.stan.language.syntax import Function, Statement, Syntax, flatten

ADDING_TO_TARGET = ("_lp", "_jacobian")
"""How the names of the functions end that may add to the target."""
WITH_EFFECTS = ("_rng", "_lp")
"""The same for the functions that must not be run once more than the program runs them."""


def definitions(syntax: Syntax) -> list[Function]:
    """Returns the user's functions, without the declarations that have no body."""
    return [
        each for own in syntax.functions.values() for each in own if each.body[0].keyword != ";"
    ]


def nodes_run(
    syntax: Syntax,
    statements: Sequence[Statement],
    parts: Callable[[Sequence[Statement]], Iterator[Node]] = lambda body: walk(*flatten(body)),
) -> Iterator[Node]:
    """Yields the `parts` of the statements, and of all the functions that those lead to."""
    pending, entered = [statements], set[Function]()
    for body in pending:
        for node in parts(body):
            yield node
            new = [each for each in syntax.definitions(node) if each not in entered]
            entered.update(new)
            pending += (each.body for each in new)


def reached_from(syntax: Syntax, statements: Sequence[Statement]) -> set[Function]:
    called = {each for node in nodes_run(syntax, statements) for each in syntax.definitions(node)}
    return called.intersection(definitions(syntax))


def is_inlined(syntax: Syntax, name: str) -> bool:
    """Whether Stan's optimiser copies the function's body to its calls, as it never does with
    one that is overloaded or recursive."""
    own = [each for each in definitions(syntax) if each.result.name == name]
    return len(own) == 1 and own[0] not in reached_from(syntax, own[0].body)
