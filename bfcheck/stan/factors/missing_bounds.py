"""Parameters whose declaration allows values that their prior does not."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from bfcheck.stan.factors.densities import Density, densities_in
from bfcheck.stan.families.family import Argument, Family
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression, Name, unparse
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.language.syntax import Declaration, Tilde

_SIDES = {"lower": 1, "upper": -1}
_IMPLIED_LIMITS = {
    "simplex": {"lower": 0, "upper": 1},
    "positive_ordered": {"lower": 0},
    "unit_vector": {"lower": -1, "upper": 1},
}


class MissingBounds(NamedTuple):
    parameter: Declaration
    prior: Density
    needed: str
    """Bounds such as `<lower=0>`, or a type such as `simplex`."""
    needs_type: bool = False


class _Limit(NamedTuple):
    text: str
    value: float | None


def missing_bounds(flow: Flow, data: Mapping[str, Any]) -> Iterator[MissingBounds]:
    for prior in densities_in(*flow.statements):
        parameter = _parameter_in(flow, prior.variate)
        if parameter is None or prior.is_cumulative:
            continue
        family = prior.built_in or Family()
        if types := family.types:
            if parameter.base not in types:
                yield MissingBounds(parameter, prior, types[0], needs_type=True)
            continue
        declared = _constants(_IMPLIED_LIMITS.get(parameter.base, {}))
        declared |= {side: _limit(flow, each, data) for side, each in parameter.bounds.items()}
        needed = _narrowed(declared, _support(flow, prior, family, data))
        if needed != declared:
            sides = (f"{side}={needed[side].text}" for side in _SIDES if side in needed)
            yield MissingBounds(parameter, prior, f"<{', '.join(sides)}>")


def _support(
    flow: Flow, prior: Density, family: Family, data: Mapping[str, Any]
) -> dict[str, _Limit]:
    own = _constants({side: end for side, end in family.limits.items() if isinstance(end, int)})
    for side, end in family.limits.items():
        if isinstance(end, Argument) and (argument := prior.argument(end.at)):
            own[side] = _limit(flow, argument, data)
    cut = prior.node.truncation if isinstance(prior.node, Tilde) else {}
    return _narrowed(own, {side: _limit(flow, each, data) for side, each in cut.items()})


def _narrowed(limits: dict[str, _Limit], by: dict[str, _Limit]) -> dict[str, _Limit]:
    """Returns the tighter limit on each side. One that has no value is taken to be the tighter."""
    narrowed = dict(limits)
    for side, new in by.items():
        sign = _SIDES[side]
        old = limits.get(side, _Limit("", -sign * math.inf))
        if old.value is not None and (new.value is None or sign * new.value > sign * old.value):
            narrowed[side] = new
    return narrowed


def _constants(limits: Mapping[str, int]) -> dict[str, _Limit]:
    return {side: _Limit(str(value), value) for side, value in limits.items()}


def _limit(flow: Flow, expression: Expression, data: Mapping[str, Any]) -> _Limit:
    expression = _as_passed(flow, expression)
    return _Limit(unparse(expression), evaluate(expression, data))


def _as_passed(flow: Flow, expression: Expression) -> Expression:
    """Returns what a function's argument stands for, if the function is called in one place."""
    seen = set()
    while isinstance(expression, Name) and (variable := expression.variable) not in seen:
        seen.add(variable)
        if variable and variable.origin in ("argument", "loop") and len(flow.values[variable]) == 1:
            expression = flow.values[variable][0]
    return expression


def _parameter_in(flow: Flow, variate: Expression) -> Declaration | None:
    """Returns the parameter that the variate is all or part of, at most reshaped."""
    seen = set()
    while (variate := _as_passed(flow, variate)) not in seen:
        seen.add(variate)
        match variate:
            case Name(variable=Declaration(origin="parameters") as parameter):
                return parameter
            case tree.Index() | tree.Operation("'"):
                variate = variate.operands[0]
            case tree.Call("to_vector" | "to_row_vector" | "to_array_1d", (inner,)):
                variate = inner
    return None
