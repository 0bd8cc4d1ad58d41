"""Finds the faults of a prior that no constant mends, since they change its shape too."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from bfcheck.stan.factors.factor import Factor
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.factors.variates import RESHAPES
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression, structure, unparse
from bfcheck.stan.language.flow import parts_read
from bfcheck.stan.language.program import Place

_LINEAR = ("+", "-", "*", ".*", "/", "./", "sum", "mean", "cumulative_sum")


class ShapeFault(NamedTuple):
    place: Place
    problem: str
    """It says what to do too, and is the same for the same fault in another program."""

    @property
    def advice(self) -> str:
        return f"On line {self.place.line}, {self.problem}"


def shape_faults(factorisation: Factorisation) -> Iterator[ShapeFault]:
    priors = factorisation.having("prior")
    plain = [(factor, factor.plain.variate) for factor in priors if factor.plain]
    stated = Counter((structure(variate), factor.statement.guard) for factor, variate in plain)
    whole = {structure(variate) for factor, variate in plain if factor.statement.guard is None}
    for factor, variate in plain:
        place, name = factor.place, unparse(variate)
        if _is_repeated_by_a_loop(factor):
            yield ShapeFault(place, f"a loop repeats the prior of `{name}`: move it out.")
        elif stated.pop((structure(variate), factor.statement.guard), 0) > 1 or (
            isinstance(variate, tree.Index) and structure(variate.operands[0]) in whole
        ):
            yield ShapeFault(place, f"`{name}` has one of several priors: keep one.")
        elif _is_curved(factorisation, variate) and not any(
            factor.variates & each.inputs for each in priors if not each.variates
        ):
            problem = (
                f"the prior is on a transformation, `{name}`, and has "
                "no Jacobian: add the log of its derivative, or make that value the parameter."
            )
            yield ShapeFault(place, problem)


def _is_repeated_by_a_loop(factor: Factor) -> bool:
    assert factor.plain
    used = tree.variables_in(factor.plain.variate)
    has_counter = any(each.origin == "local" for each in used)
    guards = list(factor.statement.guards)
    is_always = all(each.kind == "for" for each in guards)
    return is_always and not has_counter and any(each.variable not in used for each in guards)


def _is_curved(factorisation: Factorisation, variate: Expression) -> bool:
    """Whether the variate is other than a linear function of the parameters."""
    flow = factorisation.flow

    def varies(node: Expression) -> bool:
        return bool(flow.inputs(node, values_only=True) & flow.parameters.keys())

    for node in parts_read(*flow.dependencies(variate, values_only=True), values_only=True):
        if (
            isinstance(node, tree.Call | tree.Operation)
            and varies(node)
            and node.label not in RESHAPES
        ):
            is_product = "*" in node.label and all(map(varies, node.operands))
            is_ratio = "/" in node.label and varies(node.operands[1])
            if node.label not in _LINEAR or is_product or is_ratio:
                return True
    return False
