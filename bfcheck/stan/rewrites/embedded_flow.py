"""Equivalent forms of the control flow that the embedded engine cannot build, or gets wrong.

Its compiler copies a function's body to each call, with `break` in place of `return`. It omits
the `break` if there is only one `return`, and a `break` leaves only the nearest `while` loop.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from bfcheck.stan.language.calls import (
    ADDING_TO_TARGET,
    WITH_EFFECTS,
    definitions,
    is_inlined,
    reached_from,
)
from bfcheck.stan.language.expressions import (
    Call,
    Expression,
    Name,
    Variable,
    calls_ending,
    labels_in,
    unparse,
    variables_in,
    walk,
)
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Function, Statement, Syntax, assigned_in, flatten
from bfcheck.stan.rewrites.editing import unused_name, with_functions


def _returns(statements: Sequence[Statement]) -> list[Statement]:
    return [each for each in flatten(statements) if each.keyword == "return"]


def _is_void(function: Function) -> bool:
    return function.result.type.base == "void"


def _ends_with_return(function: Function) -> bool:
    return any(each.keyword == "return" for each in function.body[0].body[-1:])


def _loops_with_returns(function: Function, *keywords: str) -> list[Statement]:
    loops = (each for each in flatten(function.body) if each.keyword in keywords)
    return [each for each in loops if _returns(each.body)]


def _doubtful_returns(syntax: Syntax) -> list[Function]:
    """Returns the functions in which the engine may run on past a `return`."""

    def is_doubtful(function: Function) -> bool:
        early = len(_returns(function.body)) - _ends_with_return(function)
        if _is_void(function) or (early == 1 and not _ends_with_return(function)):
            return early > 0
        return bool(_loops_with_returns(function, "while"))

    return [each for each in definitions(syntax) if is_doubtful(each)]


@lru_cache(maxsize=64)
def with_returns_obeyed(program: Program) -> Program:
    program = program.edited(_returning_zero(program))
    once = unused_name(program, "once")
    edits = []
    for function in _doubtful_returns(program.syntax):
        loops = _loops_with_returns(function, "while")
        for loop in loops:
            # After a `for` loop, the compiler tests whether the function has returned.
            edits.append(Edit(loop.start, loop.start, f"for ({once}{loop.start} in 1:1) "))
        if len(returns := _returns(function.body)) == 1:
            twice = f"{{ {unparse(*returns)} {unparse(*returns)} }}"
            edits.append(Edit(returns[0].start, returns[0].end, twice))
        if loops:
            edits += _in_endless_loop(function)
    return program.edited(edits)


def _returning_zero(program: Program) -> Iterator[Edit]:
    """Gives `void` functions a result, since the engine obeys only a `return` that has one.

    It also runs no `void` function in `transformed data`.
    """
    syntax, ignored = program.syntax, unused_name(program, "ignored")
    statements = syntax.all_statements()
    early = set(_doubtful_returns(syntax))
    early |= reached_from(syntax, syntax.statements("transformed data"))
    for function in early:
        name = function.result.name
        if not _is_void(function) or not is_inlined(syntax, name):
            continue
        for each in syntax.functions[name]:
            yield Edit(each.result.start, each.result.start + len("void"), "real")
        yield from (Edit(each.start, each.end, "return 0;") for each in _returns(function.body))
        if not _ends_with_return(function):
            yield Edit(function.body[0].end - 1, function.body[0].end - 1, " return 0; ")
        for call in (each for each in statements if each.keyword == name):
            yield Edit(call.start, call.start, f"{{ real {ignored} = ")
            yield Edit(call.end - 1, call.end, "; }")


def _in_endless_loop(function: Function) -> list[Edit]:
    """Puts the body in a loop that only `return` leaves, which the engine runs step by step."""
    body = function.body[0]
    return [Edit(body.start, body.start + 1, "{ while (1) {"), Edit(body.end - 1, body.end, "} }")]


@lru_cache(maxsize=64)
def returning_from_loops(program: Program) -> Program:
    """Lets a condition on a parameter return from a `for` loop. The result runs more slowly."""
    return program.edited(
        edit
        for function in definitions(program.syntax)
        if _loops_with_returns(function, "for") and not _loops_with_returns(function, "while")
        for edit in _in_endless_loop(function)
    )


@lru_cache(maxsize=64)
def with_callees_first(program: Program) -> Program:
    """Lets the compiler copy each `_lp` function, or a branch may lose what it adds to the target.

    It copies a function only into later ones, and never if it was declared without a body.
    """
    program = program.edited(
        Edit(each.result.start, each.body[0].end, "")
        for name, overloads in program.syntax.functions.items()
        for each in overloads
        if name.endswith(ADDING_TO_TARGET) and each not in definitions(program.syntax)
    )
    syntax = program.syntax
    own = [each for each in definitions(syntax) if each.result.name.endswith(ADDING_TO_TARGET)]
    reached = {each: reached_from(syntax, each.body) for each in own}
    if not any(reached[each].intersection(own[at + 1 :]) for at, each in enumerate(own)):
        return program
    spans, done = [], 0
    for slot, moved in zip(own, sorted(own, key=lambda each: len(reached[each])), strict=True):
        spans += [(done, slot.result.start), (moved.result.start, moved.body[0].end)]
        done = slot.body[0].end
    return program.rearranged([*spans, (done, len(program.text))])


def _changing_arguments(syntax: Syntax) -> list[tuple[Variable, Expression]]:
    """Returns the values like `1 + normal_rng(0, 1)` that go to a function which is copied.

    The compiler puts the whole expression wherever the function reads its argument.
    """
    return [
        (argument, value)
        for call in syntax.nodes()
        if isinstance(call, Call)
        for function in syntax.definitions(call)[:1]
        if len(function.arguments) == len(call.operands)
        for argument, value in zip(function.arguments, call.operands, strict=True)
        if "target" in labels_in(value) or calls_ending(("_rng", "_jacobian"), value)
        if is_inlined(syntax, function.result.name)
    ]


@lru_cache(maxsize=64)
def with_arguments_evaluated_once(program: Program) -> Program:
    """Passes each through a function that only returns it. The compiler stores a result."""
    if not (changing := _changing_arguments(program.syntax)):
        return program
    stem = unused_name(program, "held")
    edits, functions = [], {}
    for argument, value in changing:
        name, declared = f"{stem}{argument.start}", unparse(argument)
        result = declared.removeprefix("data ").removesuffix(argument.name)
        functions[name] = f"{result} {name}({declared}) {{ return {argument.name}; }}"
        edits += [Edit(value.start, value.start, f"{name}("), Edit(value.end, value.end, ")")]
    return with_functions(program.edited(edits), " ".join(functions.values()))


def _loops_over_containers(syntax: Syntax) -> list[Statement]:
    """Returns the loops over an array of containers, whose length the engine may get wrong."""
    found = []
    for loop in syntax.all_statements():
        if loop.keyword != "for" or not (over := loop.expressions[0]).type.array_rank:
            continue
        is_nested = over.type.array_rank > 1 or over.type.base not in ("int", "real")
        has_effect = calls_ending(WITH_EFFECTS, over)
        if is_nested and not has_effect and not assigned_in(loop) & variables_in(over):
            found.append(loop)
    return found


@lru_cache(maxsize=64)
def looping_by_index(program: Program) -> Program:
    while loops := _loops_over_containers(program.syntax):
        loop, index = loops[0], unused_name(program, "position")
        (over,), guard = loop.expressions, loop.body[0].guard
        assert guard and guard.variable
        variable = guard.variable
        uses = (each for each in walk(*flatten(loop.body)) if isinstance(each, Name))
        element = f"({unparse(over)})[{index}]"
        program = program.edited(
            [
                Edit(variable.start, over.end, f"{index} in 1:size({unparse(over)})"),
                *(
                    Edit(each.start, each.end, element)
                    for each in uses
                    if each.variable is variable
                ),
            ]
        )
    return program
