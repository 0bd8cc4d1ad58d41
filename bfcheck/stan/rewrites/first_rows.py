"""A program and its data cut down to some rows, with the parameters' meaning left as it is."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from bfcheck.base.arrays import Bools, Data, Ints
from bfcheck.stan.factors.variates import SUMMARIES
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import unparse
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import Declaration, flatten
from bfcheck.stan.rewrites.editing import appended, renamed

_WHOLE = "bfcheck_whole_"


def row_counts_of(programs: Sequence[Program], outcome: str) -> list[str]:
    """Returns the outcome's sizes by which it can be cut, first those that size no parameter."""
    flows = [Flow(each.syntax) for each in programs]
    sizes = [[unparse(dim) for dim in flow.data[outcome].dims] for flow in flows]
    shared = [x for x in sizes[0] if x in flows[0].data and all(x in each for each in sizes)]
    users = {
        size: [
            each.is_plain_real and unparse(dim) == size
            for flow in flows
            for each in flow.parameters.values()
            for dim in each.dims
            if size in flow.inputs(dim)
        ]
        for size in shared
    }
    return sorted((size for size in shared if all(users[size])), key=lambda x: bool(users[x]))


def _axes(declaration: Declaration, rows: Mapping[str, Ints]) -> dict[int, Ints]:
    sizes = enumerate(map(unparse, declaration.dims))
    return {axis: rows[size] for axis, size in sizes if size in rows}


def in_rows(declaration: Declaration, shape: Sequence[int], rows: Mapping[str, Ints]) -> Bools:
    """Returns whether each element of a variable is in the rows. They are given by their size."""
    is_kept = np.ones(shape, bool)
    for axis, kept in _axes(declaration, rows).items():
        is_kept &= np.isin(np.indices(is_kept.shape, sparse=True)[axis], kept)
    return is_kept


def first_rows(
    program: Program, data: Data, rows: Mapping[str, Ints], outcomes: Collection[str]
) -> tuple[Program, Data]:
    """A covariate is still centred and scaled by all its values."""
    declared, cut = program.syntax.declared("data"), dict(data)
    for name, each in declared.items():
        for axis, kept in _axes(each, rows).items():
            cut[name] = np.take(cut[name], kept, axis)
    cut |= {size: len(kept) for size, kept in rows.items()}
    covariates = {x for name, x in declared.items() if _axes(x, rows) and name not in outcomes}
    statements = flatten(program.syntax.statements("transformed data"))
    uses = [
        operand
        for call in tree.walk(*statements)
        if isinstance(call, tree.Call) and call.label in SUMMARIES and len(call.operands) == 1
        if isinstance(operand := tree.split_indices(call.operands[0])[0], tree.Name)
        if operand.variable in covariates
    ]
    copies = []
    for name in dict.fromkeys(each.label for each in uses):
        each, cut[_WHOLE + name] = declared[name], data[name]
        sizes = list(map(str, np.shape(data[name])))
        outer, inner = (
            ", ".join(x) for x in (sizes[: len(each.array_dims)], sizes[len(each.array_dims) :])
        )
        kind = f"array[{outer}] " * bool(outer) + each.type.base + f"[{inner}]" * bool(inner)
        copies.append(f" {kind} {_WHOLE}{name};")
    edits = [renamed(each, _WHOLE + each.label) for each in uses]
    return program.edited([*edits, appended(program, "data", "".join(copies))]), cut
