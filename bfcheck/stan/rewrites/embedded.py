"""Equivalent forms of the statements that the embedded engine cannot build, or gets wrong."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from bfcheck.stan.factors.densities import densities_in, density_at
from bfcheck.stan.families.table import FAMILIES
from bfcheck.stan.language.calls import WITH_EFFECTS
from bfcheck.stan.language.expressions import (
    UNKNOWN,
    Call,
    Expression,
    Index,
    Name,
    Node,
    Range,
    calls_ending,
    unparse,
    walk,
)
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.language.syntax import Assignment, Syntax, Tilde, flatten
from bfcheck.stan.rewrites.editing import unused_name
from bfcheck.stan.rewrites.truncation import refuse_repeated_effects, written_out

_SHAPED = ("vector", "row_vector", "matrix")


def _doubtful_truncations(syntax: Syntax) -> list[Tilde]:
    """Returns the truncated statements whose normaliser the engine may take for an integer.

    It rounds the one that all elements of a container share, and fails on any in a `while` loop.
    """
    has_while = any(each.keyword == "while" for each in syntax.all_statements())

    def is_shared(tilde: Tilde) -> bool:
        has_container = any(each.type.is_container for each in tilde.arguments)
        return not tilde.variate.type.is_scalar and not has_container

    return [each for each in syntax.tildes() if each.truncation and (has_while or is_shared(each))]


@lru_cache(maxsize=64)
def with_truncations_written_out(program: Program, compiles: Callable[[Program], bool]) -> Program:
    """Writes out each doubtful truncation. Where a type is unknown, Stan's compiler is asked."""

    def is_container(tilde: Tilde, value: Expression) -> bool:
        if value.type != UNKNOWN:
            return value.type.is_container
        probe = f"{{ real {unused_name(program, 'probe')} = {unparse(value)}; }}"
        return not compiles(program.edited([Edit(tilde.start, tilde.end, probe)]))

    edits = []
    for tilde in _doubtful_truncations(program.syntax):
        refuse_repeated_effects(program, tilde)
        text = written_out(
            program,
            tilde,
            f"{unparse(tilde.variate)} ~ {tilde.distribution}({unparse(*tilde.arguments)});",
            is_container=is_container(tilde, tilde.variate),
            containers=[each for each in tilde.arguments if is_container(tilde, each)],
        )
        edits.append(Edit(tilde.start, tilde.end, text))
    return program.edited(edits)


@lru_cache(maxsize=64)
def with_repeated_densities_kept(program: Program) -> Program:
    """Puts a density that a `for` loop may add unchanged under a condition that always holds.

    The engine would multiply it by the loop's length. It may round the density to an integer
    first, and the length of `3:1` comes out as −1. Any function may be called in a loop.
    """
    syntax, edits = program.syntax, []

    def outside_calls(node: Node) -> Sequence[Node]:
        return () if syntax.definitions(node) else node.children

    for statement in syntax.all_statements():
        density = density_at(statement.children[0] if statement.keyword == "target" else statement)
        if not density or density.is_cumulative or not density.built_in:
            continue
        operands = (density.variate, *density.arguments)
        loop = next((each.variable for each in statement.guards if each.kind == "for"), None)
        used = (each for each in walk(*operands, into=outside_calls) if isinstance(each, Name))
        changes = loop and any(each.variable is loop for each in used)
        has_container = any(each.type.is_container for each in operands)
        if (loop or statement.function) and not changes and not has_container:
            kept = f"{{ if (pi() > 0) {unparse(statement)} }}"
            edits.append(Edit(statement.start, statement.end, kept))
    return program.edited(edits)


@lru_cache(maxsize=64)
def with_picked_elements_sliced(program: Program) -> Program:
    """Writes `mu[group]` as `mu[group, :]`, which the engine can run on an array of vectors."""
    nodes = list(program.syntax.nodes())
    assigned = {each.left for each in nodes if isinstance(each, Assignment)}
    edits = []
    for node in nodes:
        if isinstance(node, Index) and len(node.operands) == 2 and node not in assigned:
            container, index = node.operands
            is_nested = container.type.array_rank and container.type.base in _SHAPED
            if is_nested and index.type.array_rank and not isinstance(index, Range):
                edits.append(Edit(index.end, index.end, ", :"))
    return program.edited(edits)


@lru_cache(maxsize=64)
def skipping_empty_densities(program: Program) -> Program:
    """Evaluates each of Stan's own densities only if it has observations.

    Of none, a log density or log CDF is 0 and a CDF is 1. The engine settles these conditions
    when it builds the model. A user's density runs as written, since it may add anything.
    """
    edits = []
    densities = filter(None, map(density_at, program.syntax.nodes()))
    for node, family, suffix, variate, arguments in densities:
        containers = [each for each in arguments if each.type.is_container]
        sized = containers[:1] if variate.type.is_scalar else [variate]
        is_stans = family in FAMILIES and not program.syntax.definitions(node)
        is_sum = isinstance(node, Call) and node.label.startswith("reduce_sum")
        has_effect = calls_ending(WITH_EFFECTS, *sized)
        if sized and (is_stans or is_sum) and not has_effect:
            is_design = family in FAMILIES and FAMILIES[family].glm_of and variate.type.is_scalar
            size = f"{'rows' if is_design else 'size'}({unparse(*sized)})"
            before, after = f"({size} == 0 ? {float(suffix == 'cdf')} : ", ")"
            if isinstance(node, Tilde):
                before, after = f"{{ if ({size} > 0) ", " }"
            edits += [Edit(node.start, node.start, before), Edit(node.end, node.end, after)]
    return program.edited(edits)


def may_skip_a_density(program: Program, data: Mapping[str, Any]) -> bool:
    """Whether a loop around one of Stan's densities may have no pass."""
    for loop in program.syntax.all_statements():
        passes = loop.expressions[0] if loop.keyword == "for" else None
        if isinstance(passes, Range) and any(x.built_in for x in densities_in(*flatten(loop.body))):
            first, last = (evaluate(each, data) for each in passes.operands)
            if first is None or last is None or last < first:
                return True
    return False


@lru_cache(maxsize=64)
def skipping_empty_loops(program: Program) -> Program:
    """Enters a loop only if it has a pass.

    The engine may turn one into the density of a slice, which checks its arguments even if empty.
    """
    edits = []
    for loop in program.syntax.all_statements():
        passes = loop.expressions[0] if loop.keyword == "for" else None
        if isinstance(passes, Range) and not calls_ending(WITH_EFFECTS, passes):
            first, last = map(unparse, passes.operands)
            before = f"{{ if (({first}) <= ({last})) "
            edits += [Edit(loop.start, loop.start, before), Edit(loop.end, loop.end, " }")]
    return program.edited(edits)
