"""Finds the faults of a prior that no constant mends, since they change its shape too."""

from collections import Counter
from collections.abc import Iterator

from bfcheck.stan.factors.terms import Term, Terms
from bfcheck.stan.factors.variates import RESHAPES
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression, structure, unparse
from bfcheck.stan.language.flow import parts_read
from bfcheck.stan.language.program import Place

_LINEAR = ("+", "-", "*", ".*", "/", "./", "sum", "mean", "cumulative_sum")


def shape_faults(terms: Terms) -> Iterator[tuple[Place, str]]:
    """Yields each likely fault's place, and a sentence that says what to do."""
    priors = terms.having("prior")
    plain = [(term, term.plain.variate) for term in priors if term.plain]
    stated = Counter((structure(variate), term.statement.guard) for term, variate in plain)
    whole = {structure(variate) for term, variate in plain if term.statement.guard is None}
    for term, variate in plain:
        place, name = terms.place(term), unparse(variate)
        if _is_repeated_by_a_loop(term):
            yield place, f"On line {place.line}, a loop repeats the prior of `{name}`: move it out."
        elif stated.pop((structure(variate), term.statement.guard), 0) > 1 or (
            isinstance(variate, tree.Index) and structure(variate.operands[0]) in whole
        ):
            yield place, f"On line {place.line}, `{name}` has one of several priors: keep one."
        elif _is_curved(terms, variate) and not any(
            term.variates & each.inputs for each in priors if not each.variates
        ):
            yield (
                place,
                (
                    f"On line {place.line}, the prior is on a transformation, `{name}`, and has "
                    "no Jacobian: add the log of its derivative, or make that value the parameter."
                ),
            )


def _is_repeated_by_a_loop(term: Term) -> bool:
    assert term.plain
    used = tree.variables_in(term.plain.variate)
    has_counter = any(each.origin == "local" for each in used)
    guards = list(term.statement.guards)
    is_always = all(each.kind == "for" for each in guards)
    return is_always and not has_counter and any(each.variable not in used for each in guards)


def _is_curved(terms: Terms, variate: Expression) -> bool:
    """Whether the variate is other than a linear function of the parameters."""
    flow = terms.flow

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
