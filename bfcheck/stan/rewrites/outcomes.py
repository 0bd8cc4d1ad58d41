"""Rewrites that let the outcomes take other values than the observed ones."""

from collections.abc import Callable, Collection, Iterator

from bfcheck.stan.factors.variates import SUMMARIES
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression, Name, Node, Variable, unparse
from bfcheck.stan.language.flow import SIZE_FUNCTIONS
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Assignment, Declaration, Statement, flatten
from bfcheck.stan.rewrites.editing import appended, renamed

_FREE = "bfcheck_free_"


def declaration_of(each: Declaration, base: str, name: str, bounds: dict[str, str]) -> str:
    array = f"array[{unparse(*each.array_dims)}] " if each.array_dims else ""
    sizes = each.dims[len(each.array_dims) :]
    limits = ", ".join(f"{side}=({limit})" for side, limit in bounds.items())
    constraint, size = f"<{limits}>" if limits else "", f"[{unparse(*sizes)}]" if sizes else ""
    return f"{array}{base}{constraint}{size} {name};"


def without_bounds(
    program: Program, block: str, is_removed: Callable[[Declaration, Expression], bool]
) -> Program:
    """Takes the chosen bounds off the variables of a block."""
    statements: dict[tuple[int, int], list[Declaration]] = {}
    for each in program.syntax.declared(block).values():
        statements.setdefault((each.start, each.end), []).append(each)

    def kept(each: Declaration) -> dict[str, str]:
        bounds = each.bounds.items()
        return {side: unparse(limit) for side, limit in bounds if not is_removed(each, limit)}

    def written(each: Declaration) -> str:
        value = f" = {unparse(each.value)}" if each.value else ""
        return declaration_of(each, each.base, each.name + value, kept(each))

    return program.edited(
        Edit(*span, " ".join(map(written, declared)))
        for span, declared in statements.items()
        if any(len(kept(each)) < len(each.bounds) for each in declared)
    )


def with_unbounded_data(program: Program) -> Program:
    """Takes the bounds off the data, so that only the likelihood says which values are possible."""
    return without_bounds(program, "data", lambda *_: True)


def with_free_outcomes(
    program: Program, outcomes: Collection[str], *, fixes_summaries: bool
) -> Program:
    """Returns the program with a real parameter, declared last, in the place of each outcome.

    The data stay, for sizes and bounds. With `fixes_summaries`, so do `mean(y)` and its like.
    The result does not compile where an outcome must be an integer, or must be data.
    """
    syntax = program.syntax
    kept = (*SIZE_FUNCTIONS, *SUMMARIES) if fixes_summaries else SIZE_FUNCTIONS
    declared = [each for name, each in syntax.declared("data").items() if name in outcomes]
    free: set[Variable] = set(declared)
    copied: set[Statement] = set()
    prepared = syntax.statements("transformed data")
    while new := {
        each
        for each in prepared
        if each not in copied and (_assigned(each) & free or any(_uses(each, free, kept)))
    }:
        copied |= new
        free |= {one for each in new for one in _assigned(each) if one.origin == "transformed data"}
    copies = " ".join(_copy(each, free, kept) for each in prepared if each in copied)
    parameters = " ".join(
        declaration_of(each, each.type.base.replace("int", "real"), _FREE + each.name, {})
        for each in declared
    )
    users = [*syntax.statements("transformed parameters"), *syntax.statements("model")]
    edits = [renamed(use, _FREE + use.label) for each in users for use in _uses(each, free, kept)]
    derived = syntax.blocks.get("transformed parameters")
    start = (derived or syntax.blocks["model"]).start
    opening = ""
    if "parameters" in syntax.blocks:
        edits.append(appended(program, "parameters", f" {parameters} "))
    else:
        opening = f"parameters {{ {parameters} }} "
    if derived:
        brace = program.text.index("{", start) + 1
        edits.append(Edit(start, brace, f"{opening}transformed parameters {{ {copies} "))
    else:
        edits.append(Edit(start, start, f"{opening}transformed parameters {{ {copies} }} "))
    return program.edited(edits)


def _assigned(statement: Statement) -> set[Variable]:
    targets = (each.left for each in flatten([statement]) if isinstance(each, Assignment))
    found = tree.variables_in(*(tree.split_indices(each)[0] for each in targets))
    return found | {statement} if isinstance(statement, Declaration) else found


def _uses(statement: Statement, free: set[Variable], kept: Collection[str]) -> Iterator[Name]:
    def children(node: Node) -> list[Expression]:
        if isinstance(node, tree.Call) and node.label in kept:
            return []
        in_type = node.type_expressions if isinstance(node, Declaration) else ()
        return [each for each in node.children if each not in in_type]

    nodes = tree.walk(*flatten([statement]), into=children)
    return (each for each in nodes if isinstance(each, Name) and each.variable in free)


def _copy(statement: Statement, free: set[Variable], kept: Collection[str]) -> str:
    """Returns a statement of `transformed data`, as it reads for the free variables."""
    if isinstance(statement, Declaration):
        base = statement.type.base.replace("int", "real")
        text = declaration_of(statement, base, _FREE + statement.name, {})
        if statement.value is None:
            return text
        return f"{text[:-1]} = {_renamed(statement.value, _uses(statement, free, kept))};"
    return _renamed(statement, _uses(statement, free, kept))


def _renamed(node: Node, uses: Iterator[Name]) -> str:
    pieces, done = [], node.start
    for start, end, name in sorted({renamed(each, _FREE + each.label) for each in uses}):
        pieces += [node.source[done:start], name]
        done = end
    return " ".join(("".join(pieces) + node.source[done : node.end]).split())
