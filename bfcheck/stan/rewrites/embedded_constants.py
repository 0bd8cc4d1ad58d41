"""Equivalent forms from which the embedded engine drops the constants that Stan drops.

`~` drops the terms that depend on data alone. Stan knows data by its C++ type in each call of a
function, and the embedded engine by how it is declared.
"""

from collections.abc import Iterator
from functools import lru_cache

from bfcheck.stan.factors.activity import may_vary, passed_arguments
from bfcheck.stan.factors.densities import densities_in
from bfcheck.stan.language.expressions import Call, Name, Variable, unparse, walk
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Syntax, flatten

_UNNORMALISED = ("_lupdf", "_lupmf")


@lru_cache(maxsize=64)
def dropping_as_stan(program: Program) -> Program:
    program = program.edited(_direct_partial_sums(program.syntax))
    in_functions = densities_in(*flatten(program.syntax.statements("functions")))
    if not any(each.drops_constants for each in in_functions):
        return program
    marked = (each for each in _data_arguments(program.syntax) if not each.is_marked_data)
    return program.edited(Edit(each.start, each.start, "data ") for each in marked)


def _direct_partial_sums(syntax: Syntax) -> Iterator[Edit]:
    """Calls the function of a `reduce_sum` on the whole array, as Stan does on one thread."""
    for node in syntax.nodes():
        if isinstance(node, Call) and node.label.startswith("reduce_sum") and node.operands[2:]:
            function, whole, _, *shared = map(unparse, node.operands)
            if function.endswith(_UNNORMALISED):
                rest = ", ".join(["1", f"size({whole})", *shared])
                text = f"(size({whole}) == 0 ? 0.0 : {function}({whole} | {rest}))"
                yield Edit(node.start, node.end, text)


def _data_arguments(syntax: Syntax) -> set[Variable]:
    """Returns the functions' real arguments that are given nothing but data."""
    blocks = ("functions", "parameters", "transformed parameters", "model")
    nodes = list(walk(*flatten([each for name in blocks for each in syntax.statements(name)])))
    passed = [
        pair for node in nodes for own in passed_arguments(syntax, node).values() for pair in own
    ]
    # Functions that are passed by name, or that a truncation calls, get arguments not seen here.
    hidden = [one for node in nodes if isinstance(node, Name) for one in syntax.definitions(node)]
    hidden += [one for name, own in syntax.functions.items() if name.endswith("cdf") for one in own]
    data = {argument for argument, _ in passed if argument.type.base != "int"}
    data -= {argument for function in hidden for argument in function.arguments}
    while varying := {
        argument for argument, value in passed if argument in data and may_vary(value, data)
    }:
        data -= varying
    return data
