"""Takes out what a program computes and never uses, as a prior's linear predictor is."""

from bfcheck.stan.factors.support import restricting_variables
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Assignment, Declaration, Statement, flatten
from bfcheck.stan.rewrites.editing import without_blocks

_CONTROL = ("for", "while", "if", "{", "print", "profile")


def pruned(program: Program) -> Program:
    """Returns a program of the same density, without the statements that cannot affect it."""
    program = without_blocks(program, "generated quantities")
    syntax = program.syntax
    top = [*syntax.statements("transformed parameters"), *syntax.statements("model")]
    statements = list(flatten(top))
    needed: set[tree.Variable] = set(restricting_variables(Flow(syntax)))
    kept: set[Statement] = set()
    while new := {each for each in statements if each not in kept and _matters(each, needed, kept)}:
        kept |= new
        needed |= tree.variables_in(*new)
    return program.edited(
        Edit(each.start, each.end, "{ }" if each.guard else "")
        for each in statements
        if each not in kept
    )


def _matters(statement: Statement, needed: set[tree.Variable], kept: set[Statement]) -> bool:
    if any(name.endswith(("_lp", "_jacobian")) for name in tree.labels_in(statement)):
        return True
    if any(each in kept for each in statement.body):
        return True
    if isinstance(statement, Declaration):
        return statement in needed or any(each.start == statement.start for each in kept)
    if isinstance(statement, Assignment):
        return bool(tree.variables_in(tree.split_indices(statement.left)[0]) & needed)
    if statement.keyword == "target":
        return any(each.label != "0.0" for each in statement.expressions)
    return statement.keyword not in _CONTROL
