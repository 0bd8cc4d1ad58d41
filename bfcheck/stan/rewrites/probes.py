"""Programs that show one value or statement at a time, to find where two evaluators part."""

from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from bfcheck.stan.language.calls import ADDING_TO_TARGET
from bfcheck.stan.language.expressions import calls_ending, unparse
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import (
    Assignment,
    Declaration,
    Statement,
    Tilde,
    assigned_in,
    flatten,
)
from bfcheck.stan.rewrites.editing import unused_name, with_statements, without_blocks

_TRANSFORMED = "transformed parameters"
_GENERATED: Final = "generated quantities"


class Probe(NamedTuple):
    program: Program
    """Its density shows the statement's effect, and that of no later one."""
    statement: Statement
    variable: str | None
    """What the statement computes, unless it adds to the density."""


def generating(program: Program, variables: Sequence[Declaration]) -> tuple[Program, str]:
    """Returns a program that generates these transformed data, and the prefix of their names."""
    prefix = unused_name(program, "copy")
    copies = " ".join(f"{unparse(x.written_type)} {prefix}{x.name} = {x.name};" for x in variables)
    bare = without_blocks(program, "parameters", _TRANSFORMED, "model", _GENERATED)
    return with_statements(bare, _GENERATED, copies), prefix


def probes(program: Program) -> Iterator[Probe]:
    """Yields them in the order in which the program runs."""
    program = without_blocks(program, _GENERATED)
    syntax, bare = program.syntax, without_blocks(program, "model")
    yield from _of_variables(program, "transformed data", without_blocks(bare, _TRANSFORMED))
    if adding := [each for each in flatten(syntax.statements(_TRANSFORMED)) if _adds(each)]:
        yield Probe(bare, adding[0], None)
    yield from _of_variables(program, _TRANSFORMED, bare)
    top = syntax.statements("model")
    for at, outer in enumerate(top):
        rest = [Edit(each.start, each.end, "") for each in top[at + 1 :] if each.start >= outer.end]
        inner = list(flatten([outer]))
        for number, statement in enumerate(inner):
            later = (x for x in inner[number + 1 :] if _adds(x) and not isinstance(x, Declaration))
            edits = [*rest, *(Edit(each.start, each.end, "{ }") for each in later)]
            if _adds(statement):
                yield Probe(program.edited(edits), statement, None)
            elif shown := _shown(statement):
                yield Probe(program.edited([*edits, shown[1]]), statement, shown[0])


def _of_variables(program: Program, block: str, bare: Program) -> Iterator[Probe]:
    statements = list(flatten(program.syntax.statements(block)))
    for name, declaration in program.syntax.declared(block).items():
        setting = [x for x in statements if not x.body and declaration in assigned_in(x)]
        statement = setting[0] if len(setting) == 1 and not declaration.value else declaration
        yield Probe(with_statements(bare, "model", f"target += {name};"), statement, name)


def _adds(statement: Statement) -> bool:
    is_plain = isinstance(statement, Tilde) or statement.keyword in ("target", "jacobian")
    return is_plain or (not statement.body and calls_ending(ADDING_TO_TARGET, statement))


def _shown(statement: Statement) -> tuple[str, Edit] | None:
    """Returns what the statement sets, and the edit that adds that to the density."""
    start, end, text = statement.start, statement.end, unparse(statement)
    if isinstance(statement, Assignment):
        left = unparse(statement.left)
        return left, Edit(start, end, f"{{ {text} target += {left}; }}")
    if isinstance(statement, Declaration) and statement.value:
        return statement.name, Edit(start, end, f"{text} target += {statement.name};")
    return None
