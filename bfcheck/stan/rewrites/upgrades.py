"""Upgrades what Stan 2.33 removed, where there is an exact equivalent.

Nothing that today's Stan accepts is changed.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from bfcheck.base.text import listed
from bfcheck.stan.factors.densities import density_suffix, is_built_in
from bfcheck.stan.language.expressions import INT, UNKNOWN, Call, Node, unparse, walk
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Assignment, Syntax
from bfcheck.stan.rewrites.editing import renamed

_RENAMED = {
    "fabs": "abs",
    "if_else": "(",
    "get_lp": "target",
    "increment_log_prob": "target += ",
    "multiply_log": "lmultiply",
    "binomial_coefficient_log": "lchoose",
    "cov_exp_quad": "gp_exp_quad_cov",
}
_LOG_SUFFIX = re.compile(r"(.+?)(_cdf|_ccdf)?_log")


def upgraded(program: Program) -> Program:
    """Returns the program in today's syntax, with a note on what was changed."""
    edits = []
    for written, brackets in program.syntax.old_arrays:
        array = f"array{unparse(brackets)} "
        if brackets.source[written.end : brackets.start].strip():  # `real y[N]`
            edits.append(Edit(written.start, written.start, array))
            edits.append(Edit(brackets.start, brackets.end, ""))
        else:  # `real[] y`
            edits.append(Edit(written.start, brackets.end, f"{array}{unparse(written)} "))
    program = _noted(program, edits, "array syntax from before Stan 2.33 was upgraded in memory")
    changes = list(_changes(program.syntax))
    names = listed(list(dict.fromkeys(name for name, _ in changes)), 12)
    what = f"syntax from before Stan 2.33 was upgraded in memory: {names}"
    return _noted(program, [edit for _, edit in changes], what)


def _noted(program: Program, edits: list[Edit], what: str) -> Program:
    if not edits:
        return program
    file, line = program.place_at(min(edit.start for edit in edits))
    note = f"{file}:{line}: {what}. The file is unchanged."
    return replace(program.edited(edits), notes=(*program.notes, note))


def _changes(syntax: Syntax) -> Iterator[tuple[str, Edit]]:
    """Yields each edit, with the old syntax that it replaces. No edit covers an argument."""
    own = _own_densities(syntax)
    for name, new in own.items():
        for result in (each.result for each in syntax.functions[name]):
            yield f"`{name}`", Edit(result.end - len(name), result.end, new)
    divisions = [each for each in syntax.nodes() if getattr(each, "label", "") == "/"]
    in_division: set[Node] = set()
    for division in divisions:
        if division not in in_division:
            in_division.update(walk(division))
    for node in syntax.nodes():
        if isinstance(node, Call) and node in in_division and _is_ambiguous(node):
            continue
        if isinstance(node, Assignment) and node.operator == "<-":
            yield "`<-`", Edit(at := node.source.index("<-", node.left.end), at + 2, "=")
        elif isinstance(node, Call):
            is_own = node.label in syntax.functions
            new = own.get(node.label, node.label) if is_own else _new_name(node, syntax)
            old = f"`{node.label}` with a comma" if new == node.label else f"`{node.label}`"
            yield from ((old, edit) for edit in _call_edits(node, new))


def _is_ambiguous(call: Call) -> bool:
    """Whether it is an `if_else` of integers, which some old compilers made a real and some not."""
    branches = call.operands[1:]
    return call.label == "if_else" and all(each.type in (INT, UNKNOWN) for each in branches)


def _own_densities(syntax: Syntax) -> dict[str, str]:
    """Returns new names for the user's `_log` functions that a `~` statement relies on."""
    names = {}
    for tilde in syntax.tildes():
        family = tilde.distribution
        overloads = syntax.functions.get(f"{family}_log")
        if overloads and not is_built_in(family) and not syntax.definitions(tilde):
            arguments = overloads[-1].arguments
            is_discrete = arguments and arguments[0].type.base == "int"
            names[f"{family}_log"] = f"{family}_{'lpmf' if is_discrete else 'lpdf'}"
            names |= {f"{family}_{kind}_log": f"{family}_l{kind}" for kind in ("cdf", "ccdf")}
    return {old: new for old, new in names.items() if old in syntax.functions}


def _new_name(call: Call, syntax: Syntax) -> str:
    match = _LOG_SUFFIX.fullmatch(call.label)
    if not (match and call.operands and is_built_in(family := match[1])):
        return _RENAMED.get(call.label, call.label)
    if match[2]:
        return f"{family}_l{match[2][1:]}"
    return f"{family}_{density_suffix(family, call.operands[0], syntax)}"


def _call_edits(call: Call, name: str) -> Iterator[Edit]:
    is_new, separators = name != call.label, []
    may_be_int = any(each.type.base in ("int", "unknown") for each in call.operands)
    if is_new and name == "abs" and may_be_int:
        # `fabs` made a real of an integer, which matters to a division.
        name = "hypot(0, " if call.operands[0].type.array_rank else "abs(1.0 * "
        yield Edit(call.end - 1, call.end, "))")
    if is_new:
        yield renamed(call, name)
    if name == "(":
        separators = [") != 0 ?", " :"]
    elif name.endswith(("_lpdf", "_lpmf", "cdf") if is_new else "_cdf"):
        separators = [" |"]
    for separator, (before, after) in zip(separators, pairwise(call.operands), strict=False):
        if (comma := call.source.find(",", before.end, after.start)) >= 0:
            yield Edit(comma, comma + 1, separator)
