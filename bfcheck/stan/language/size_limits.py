"""Refuses declared sizes past the limits, before an engine spends memory on them."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from bfcheck.base import limits
from bfcheck.base.errors import InputError
from bfcheck.stan.language.expressions import INT, unparse
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.sizes import evaluate, shape_of
from bfcheck.stan.language.syntax import Declaration, assigned_in

_CHECK_SIZES = "Check the sizes in the program and in the data."
_TRIANGULAR = ("corr_matrix", "cov_matrix", "cholesky_factor_corr", "cholesky_factor_cov")


def refuse_large_variables(program: Program, data: Mapping[str, Any]) -> None:
    for declaration, count in _counts(program, data):
        if count > limits.ELEMENTS:
            raise _past(program, declaration, count, f"{limits.ELEMENTS:,} for one variable")


def refuse_many_parameters(program: Program, data: Mapping[str, Any]) -> None:
    counts = {
        each: count // 2 if each.base in _TRIANGULAR else count
        for each, count in _counts(program, data)
        if each.origin == "parameters"
    }
    if sum(counts.values()) > limits.PARAMETERS:
        largest = max(counts, key=lambda each: counts[each])
        raise _past(program, largest, counts[largest], f"{limits.PARAMETERS:,} parameters in all")


def _past(program: Program, declaration: Declaration, count: int, limit: str) -> InputError:
    why = (
        f"`{unparse(declaration.written_type)} {declaration.name}` has {count:,} elements, and the "
        f"limit is {limit}"
    )
    return InputError(why, *program.place_at(declaration.start), _CHECK_SIZES)


def _counts(program: Program, data: Mapping[str, Any]) -> Iterator[tuple[Declaration, int]]:
    """Yields each variable whose sizes are arithmetic on the data, with its number of elements."""
    values: dict[Any, Any] = dict(data)
    for declaration, is_constant in _declarations(program):
        if is_constant and (value := evaluate(declaration.value, values)) is not None:
            values[declaration] = value
        shape = shape_of(declaration, values)
        if None not in shape:
            yield declaration, math.prod(max(size or 0, 0) for size in shape)


@lru_cache(maxsize=64)
def _declarations(program: Program) -> list[tuple[Declaration, bool]]:
    """Returns each with whether it is an integer that keeps its first value."""
    statements = program.syntax.all_statements()
    assigned = assigned_in(*program.syntax.blocks.values())
    return [
        (each, each.type == INT and each not in assigned)
        for each in statements
        if isinstance(each, Declaration)
    ]
