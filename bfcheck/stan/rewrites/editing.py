"""Small edits to a program's blocks, declarations and names."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Literal

from bfcheck.stan.language.expressions import Expression, unparse
from bfcheck.stan.language.program import Edit, Program


def renamed(node: Expression, name: str) -> Edit:
    """Returns the edit that changes the name of a variable or a called function, and no more."""
    start = node.source.index(node.label, node.start)
    return Edit(start, start + len(node.label), name)


def unused_name(program: Program, stem: str) -> str:
    while stem in program.text:
        stem += "_0"
    return stem


def appended(program: Program, block: str, text: str) -> Edit:
    """Returns the edit that adds statements at the end of a block."""
    end = program.syntax.blocks[block].end - 1
    return Edit(end, end, text)


def with_data(program: Program, declaration: str) -> Program:
    """Returns the program with one more declaration at the end of its data."""
    blocks = program.syntax.blocks
    if "data" in blocks:
        return program.edited([appended(program, "data", f" {declaration} ")])
    start = blocks["functions"].end if "functions" in blocks else 0
    return program.edited([Edit(start, start, f" data {{ {declaration} }} ")])


def with_statements(
    program: Program, block: Literal["model", "generated quantities"], statements: str
) -> Program:
    """Returns the program with these at the end of the block, which it need not have yet."""
    blocks = program.syntax.blocks
    if block in blocks:
        return program.edited([appended(program, block, statements)])
    end = max((x.end for name, x in blocks.items() if name != "generated quantities"), default=0)
    return program.edited([Edit(end, end, f" {block} {{{statements}}}")])


def with_functions(program: Program, definitions: str) -> Program:
    """Puts them before the program's own, since Stan's optimiser inlines only earlier ones."""
    if block := program.syntax.blocks.get("functions"):
        start = program.text.index("{", block.start) + 1
        return program.edited([Edit(start, start, f" {definitions} ")])
    return program.edited([Edit(0, 0, f"functions {{ {definitions} }} ")])


@lru_cache(maxsize=64)
def without_blocks(program: Program, *block_names: str) -> Program:
    blocks = program.syntax.blocks
    return program.edited(
        Edit(blocks[name].start, blocks[name].end, "") for name in block_names if name in blocks
    )


def only_declarations(program: Program) -> Program:
    """Returns the program with its data and parameters, and nothing that adds to its density."""
    return without_blocks(program, "transformed parameters", "model", "generated quantities")


def with_derived(program: Program, definitions: Sequence[str]) -> Program:
    """Returns the program with these at the start of its transformed parameters."""
    blocks, text = program.syntax.blocks, " ".join(definitions)
    if not text:
        return program
    if block := blocks.get("transformed parameters"):
        start = program.text.index("{", block.start) + 1
        return program.edited([Edit(start, start, f" {text} ")])
    end = blocks["parameters"].end
    return program.edited([Edit(end, end, f" transformed parameters {{ {text} }}")])


def real_declaration(name: str, constraints: Mapping[str, str]) -> str:
    listed = ", ".join(f"{key}={value}" for key, value in constraints.items())
    return f"real<{listed}> {name};" if listed else f"real {name};"


def redeclared(program: Program, declarations: Mapping[str, str]) -> list[Edit]:
    """Returns the edits that declare these parameters anew, also one of those in `real a, b;`."""
    declared = program.syntax.declared("parameters")
    statements = {(declared[name].start, declared[name].end): list[str]() for name in declarations}
    for name, each in declared.items():
        if (each.start, each.end) in statements:
            as_it_is = f"{unparse(each.written_type)} {name};"
            statements[each.start, each.end].append(declarations.get(name, as_it_is))
    return [Edit(*span, " ".join(filter(None, texts))) for span, texts in statements.items()]


def bounded_at_zero(program: Program, names: Collection[str], side: str = "lower") -> Program:
    """Declares a bound of 0 for these real parameters, which have none."""
    return program.edited(redeclared(program, {x: real_declaration(x, {side: "0"}) for x in names}))
