"""A parameter that must lie outside an interval, and the programs for the two sides of that."""

from functools import lru_cache

from bfcheck.stan.language.expressions import Expression, unparse
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Statement
from bfcheck.stan.rewrites.editing import real_declaration, redeclared

_REJECTION = 'reject("outside the hypothesis");'


def gap_statement(name: str, low: str, high: str) -> str:
    return f"if ({low} < {name} && {name} < {high}) {_REJECTION}"


@lru_cache(maxsize=64)
def sides_of(program: Program) -> tuple[Program, ...]:
    """Returns two programs whose densities add up to this one's, if it has such a statement.

    Each has a bound in the gap's place. No chain could cross the gap.
    """
    if _REJECTION not in program.text:
        return ()
    declared = program.syntax.declared("parameters")
    for statement in filter(_is_gap, program.syntax.statements("model")):
        (low, name), (_, high) = (map(unparse, x.operands) for x in _comparisons(statement))
        if name not in declared or declared[name].dims:
            continue
        bounds = {side: unparse(each) for side, each in declared[name].bounds.items()}
        below = bounds | {"upper": f"fmin({bounds['upper']}, {low})" if "upper" in bounds else low}
        above = bounds | {
            "lower": f"fmax({bounds['lower']}, {high})" if "lower" in bounds else high
        }
        sides = (real_declaration(name, dict(sorted(each.items()))) for each in (below, above))
        removal = Edit(statement.start, statement.end, "")
        return tuple(program.edited([removal, *redeclared(program, {name: x})]) for x in sides)
    return ()


def _comparisons(statement: Statement) -> tuple[Expression, ...]:
    return statement.expressions[0].operands


def _is_gap(statement: Statement) -> bool:
    if statement.keyword != "if" or unparse(*statement.body) != _REJECTION:
        return False
    signs = [each.label for each in (statement.expressions[0], *_comparisons(statement))]
    return signs == ["&&", "<", "<"]
