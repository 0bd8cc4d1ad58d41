"""Keeps the embedded engine from reading a variable's value of the wrong moment.

The engine works out what it can when it builds a model. After `real z = 1; if (mu > 0) z = 3;` it
still takes `z` for 1 in a condition or an index, until `z` is assigned outside any such branch.
"""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from bfcheck.stan.factors.branching import undecided_statements
from bfcheck.stan.language.calls import definitions
from bfcheck.stan.language.expressions import (
    INT,
    Call,
    Name,
    Operation,
    Variable,
    calls_ending,
    split_indices,
    unparse,
    variables_in,
    walk,
)
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import (
    Assignment,
    Declaration,
    Statement,
    Syntax,
    assigned_in,
    flatten,
)
from bfcheck.stan.rewrites.editing import unused_name
from bfcheck.stan.rewrites.supplied import supplied_names

_AXES = {"int": 0, "real": 0, "vector": 1, "row_vector": 1, "matrix": 2}


def _stale_variables(syntax: Syntax) -> dict[Statement, list[Variable]]:
    """Returns what each undecided statement assigns that may have had a value before it."""
    undecided = undecided_statements(syntax)
    everywhere = _assignments(*syntax.blocks.values()) if undecided else {}
    last = {each for own in definitions(syntax) for each in _at_the_end(own.body[0])}
    found = {}
    for statement in (each for each in undecided if each not in last):
        stale = [
            variable
            for variable, count in _assignments(statement).items()
            if variable.start < statement.start and (variable.value or everywhere[variable] > count)
            if variable.type != INT and variable.type.base in _AXES
        ]
        if stale:
            found[statement] = stale
    return found


def _at_the_end(statement: Statement) -> Iterator[Statement]:
    """Yields it, and the statements in it after which nothing more of it runs."""
    yield statement
    if statement.keyword not in ("for", "while"):
        for each in statement.body if statement.keyword == "if" else statement.body[-1:]:
            yield from _at_the_end(each)


def _assignments(*statements: Statement) -> Counter[Variable]:
    found = (each for each in flatten(statements) if isinstance(each, Assignment))
    return Counter(variable for each in found for variable in assigned_in(each))


@lru_cache(maxsize=64)
def without_stale_values(program: Program) -> Program:
    stale = _stale_variables(program.syntax)
    # Where statements end together, the inner one is closed first.
    ends = (
        Edit(each.end, each.end, f" {' '.join(map(_assigned_again, stale[each]))} }}")
        for each in reversed(stale)
    )
    starts = (Edit(x.start, x.start, f"{{ {_forgetting(program, x, stale[x])}") for x in stale)
    return program.edited([*ends, *starts])


def _forgetting(program: Program, statement: Statement, stale: list[Variable]) -> str:
    """Returns what hides the earlier values, if the statement passes a new one to a function.

    The engine may work out such a call from the values before the statement. It knows none that
    a `while` loop has assigned.
    """
    syntax, inner = program.syntax, list(flatten([statement]))
    changed = assigned_in(statement).union(x for x in inner if isinstance(x, Declaration))
    passing = [
        each for each in walk(*inner) if isinstance(each, Call) and variables_in(each) & changed
    ]
    if statement.keyword == "while" or not any(
        syntax.definitions(each) or each.label in supplied_names() for each in passing
    ):
        return ""
    again, go = " ".join(map(_assigned_again, stale)), unused_name(program, "forgetting")
    return f"{{ int {go} = 1; while ({go}) {{ {go} = 0; {again} }} }} {again} "


@lru_cache(maxsize=64)
def generates_from_stale_values(program: Program) -> bool:
    """Whether assigning again is no help, so that the engine must interpret the last block.

    It keeps the stale value of a variable that is written out with the draws. And it never finishes
    building `real z = 0; while (z < 3) z += uniform_rng(0, 1);`.
    """
    for statement, variables in _stale_variables(program.syntax).items():
        if any(each.origin == "generated quantities" for each in variables):
            return True
        if statement.keyword == "while" and calls_ending("_rng", *flatten([statement])):
            return True
    return False


def _assigned_again(variable: Variable) -> str:
    """One element is enough, and takes no longer for a large container."""
    name, axes = variable.name, variable.type.array_rank + _AXES[variable.type.base]
    if not axes:
        return f"{name} = {name};"
    first = f"{name}[{', '.join(['1'] * axes)}]"
    return f"if (num_elements({name}) > 0) {first} = {first};"


@lru_cache(maxsize=64)
def with_overlaps_copied(program: Program) -> Program:
    """Copies the value in `z[2:] = z[:2];`, or the engine may read what it has just written."""
    statements = program.syntax.all_statements()
    # The compiler puts `z` in place of `y` after `y = z;`.
    copying = [
        each
        for each in statements
        if isinstance(each, Declaration | Assignment) and isinstance(each.value, Name)
    ]
    copies = assigned_in(*copying) | {each for each in copying if isinstance(each, Declaration)}
    values = [
        each.value
        for each in statements
        if isinstance(each, Assignment) and each.operator == "="
        if not all(index.type == INT for index in split_indices(each.left)[1])
        if not each.left.type.is_scalar and not each.left.type.array_rank
        if not isinstance(each.value, Operation) or each.value.label in ("'", "?")
        if variables_in(each.value) & (assigned_in(each) | copies)
    ]
    return program.edited(Edit(each.start, each.end, f"{{{unparse(each)}}}[1]") for each in values)
