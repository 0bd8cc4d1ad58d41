"""Makes the density of a unit vector one on the surface of its sphere.

Stan samples a `unit_vector[K]` as K free numbers, and gives their length r the weight exp(−r²/2).
That weight integrates to 2^(K/2 − 1) Γ(K/2), which multiplies the evidence.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bfcheck.stan.language.expressions import unparse
from bfcheck.stan.language.program import Place, Program
from bfcheck.stan.rewrites.editing import with_statements

_BASE = "unit_vector"


def places_of_unit_vectors(program: Program) -> list[Place]:
    declared = program.syntax.declared("parameters").values()
    found = (each for each in declared if any(part.base == _BASE for part in each.parts))
    return list(dict.fromkeys(program.place_at(each.start) for each in found))


def without_radial_constant(program: Program) -> Program:
    statement = _correction(program)
    return program if statement in program.text else with_statements(program, "model", statement)


def radial_constant_removed(program: Program, values: Mapping[str, Any]) -> float:
    """Returns what `without_radial_constant` took off this program, which is part of a Jacobian."""
    total = 0.0
    if _correction(program) in program.text:
        for name, declaration in program.syntax.declared("parameters").items():
            if declaration.base == _BASE and np.size(values.get(name, [])):
                *counts, size = np.shape(values[name])
                total += math.prod(counts) * ((size / 2 - 1) * math.log(2) + math.lgamma(size / 2))
    return total


def _correction(program: Program) -> str:
    statements = []
    for declaration in program.syntax.declared("parameters").values():
        for part in (each for each in declaration.parts if each.base == _BASE):
            half = f"0.5 * ({unparse(*part.base_dims)})"
            counts = "".join(f" * ({unparse(each)})" for each in part.array_dims)
            statements.append(f" target += ((1 - {half}) * log(2) - lgamma({half})){counts}; ")
    return "".join(statements)
