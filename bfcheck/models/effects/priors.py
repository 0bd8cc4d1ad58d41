"""Finds the parameters whose priors are normal, given the other parameters."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from bfcheck.stan.factors.factor import Factor
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.families.table import FAMILIES
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.tracing.distributions import DISTRIBUTIONS
from bfcheck.stan.tracing.graph import GraphNode, Unknown, apply, total
from bfcheck.stan.tracing.multivariate import Joint
from bfcheck.stan.tracing.tracer import Trace

_JOINT = ("multi_normal_cholesky", "multi_normal")
_NORMAL = ("normal", "std_normal", *_JOINT)
_LARGEST_JOINT = 16
_PRODUCTS = ("*", ".*", "/", "./", "diag_pre_multiply", "diag_post_multiply", "dot_product", "fma")


class NormalPrior(NamedTuple):
    """The elements are their means, plus a lower triangle times standard normal values."""

    elements: list[Unknown]
    means: list[Any]
    root: list[list[Any]]


def unbounded_parameters(flow: Flow) -> set[str]:
    return {name for name, x in flow.parameters.items() if x.is_plain_real and not x.bounds}


def normal_factors(factorisation: Factorisation) -> dict[str, list[Factor]]:
    """Returns, for each unbounded parameter that has any, the normal densities of its values."""
    found: dict[str, list[Factor]] = {}
    variates, unbounded = factorisation.variates, unbounded_parameters(factorisation.flow)
    for factor in factorisation.having("prior"):
        density = factor.plain
        if density and density.family in _NORMAL and not density.is_cumulative:
            name, *others = variates.parameters_in(density.variate) or [""]
            if name in unbounded and not others and variates.is_copy(density.variate):
                found.setdefault(name, []).append(factor)
    return found


def has_group_effects(factorisation: Factorisation) -> bool:
    """Whether the text has a container with a normal prior that another parameter scales."""
    flow = factorisation.flow

    def parameters(*nodes: tree.Node) -> set[str]:
        return flow.inputs(*nodes, values_only=True) & flow.parameters.keys()

    products = [
        list(map(parameters, each.operands[:2]))
        for each in tree.walk(*flow.statements)
        if isinstance(each, tree.Expression) and each.label in _PRODUCTS
    ]
    for name, factors in normal_factors(factorisation).items():
        scales = [scale for each in factors if each.plain for scale in each.plain.scales]
        is_multiplied = any(all(sides) and name in set.union(*sides) for sides in products)
        if flow.parameters[name].dims and (parameters(*scales) or is_multiplied):
            return True
    return False


def normal_priors(trace: Trace, sizes: dict[str, int]) -> dict[GraphNode, NormalPrior]:
    """Returns by term the priors of those variables of which each element has exactly one."""
    found = dict(_stated(trace, sizes))
    counts = Counter(element for each in found.values() for element in each.elements)
    once = Counter(element.name for element, count in counts.items() if count == 1)
    return {
        node: each
        for node, each in found.items()
        if once[each.elements[0].name] == sizes[each.elements[0].name]
    }


def _stated(trace: Trace, names: Collection[str]) -> Iterator[tuple[GraphNode, NormalPrior]]:
    def are_elements(values: list[Any]) -> bool:
        are_unknown = all(isinstance(each, Unknown) for each in values)
        return are_unknown and {each.name for each in values} in ({each} for each in names)

    for node, weight, *_ in trace.terms:
        function, arguments = getattr(node, "function", None), list(node.arguments)
        if weight == 1 and function is DISTRIBUTIONS["normal"] and are_elements(arguments[:1]):
            yield node, NormalPrior(arguments[:1], arguments[1:2], [arguments[2:]])
        elif weight == 1 and isinstance(function, Joint) and function.size <= _LARGEST_JOINT:
            elements = arguments[: function.size]
            if function.family in map(FAMILIES.get, _JOINT) and are_elements(elements):
                means, matrix = (np.asarray(each).tolist() for each in function.arguments)
                is_root = function.family is FAMILIES["multi_normal_cholesky"]
                root = [row[: at + 1] for at, row in enumerate(matrix)]
                yield node, NormalPrior(elements, means, root if is_root else _cholesky(matrix))


def _cholesky(matrix: list[list[Any]]) -> list[list[Any]]:
    root: list[list[Any]] = []
    for i, row in enumerate(matrix):
        root.append([])
        for j in range(i + 1):
            explained = [apply(np.multiply, root[i][k], root[j][k]) for k in range(j)]
            left = apply(np.subtract, row[j], apply(total, *explained))
            root[i].append(apply(np.sqrt, left) if i == j else apply(np.divide, left, root[j][j]))
    return root
