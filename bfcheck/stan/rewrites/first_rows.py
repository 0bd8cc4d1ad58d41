"""A program and its data cut down to some rows, with the parameters' meaning left as it is."""

from collections.abc import Collection

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.stan.factors.rows import Rows, row_axes, taken
from bfcheck.stan.factors.variates import SUMMARIES
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import flatten
from bfcheck.stan.rewrites.editing import appended, renamed

_WHOLE = "bfcheck_whole_"


def first_rows(
    program: Program, data: Data, rows: Rows, outcomes: Collection[str]
) -> tuple[Program, Data]:
    """A covariate is still centred and scaled by all its values."""
    declared = program.syntax.declared("data")
    cut = data | taken(declared, data, rows)
    covariates = {x for name, x in declared.items() if row_axes(x, rows) and name not in outcomes}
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
        sizes, rank = list(map(str, np.shape(data[name]))), len(each.array_dims)
        array = f"array[{', '.join(sizes[:rank])}] " if rank else ""
        inner = f"[{', '.join(sizes[rank:])}]" if sizes[rank:] else ""
        copies.append(f" {array}{each.type.base}{inner} {_WHOLE}{name};")
    edits = [renamed(each, _WHOLE + each.label) for each in uses]
    return program.edited([*edits, appended(program, "data", "".join(copies))]), cut
