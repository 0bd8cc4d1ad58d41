"""A prior of the same total mass that is easier to sample.

Where nothing else depends on a parameter, and its prior is one of Stan's own on the declared
range, that prior has the same mass whatever its arguments. A standard one can stand in, which
frees the hyperparameters in turn. That takes out funnels, heavy tails and `gamma(0.001, 0.001)`.
"""

from functools import lru_cache

from bfcheck.stan.factors.densities import Density
from bfcheck.stan.factors.factor import Factor
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.factors.support import restricted_parameters
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression, unparse, variables_in, walk
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.language.syntax import Declaration, Tilde


@lru_cache(maxsize=64)
def leaves_of(factorisation: Factorisation) -> tuple[Program, Program]:
    """Returns the program with standard priors, and with the densities that these stand in for."""
    program = factorisation.program
    flow, remaining = factorisation.flow, list(factorisation.factors)
    waiting = flow.parameters.keys() - restricted_parameters(flow)
    edits: list[Edit] = []
    assumed: list[Edit] = []
    while True:
        for name in sorted(waiting):
            own = [factor for factor in remaining if name in factor.inputs]
            standard = [_standard(flow, factor, flow.parameters[name]) for factor in own]
            are_parts = all(factor.plain and factor.plain.indices_into(name) for factor in own)
            if own and all(standard) and (len(own) == 1 or are_parts):
                edits += [factor.replaced(text) for factor, text in zip(own, standard, strict=True)]
                assumed += [
                    factor.replaced(_assumed(factor.plain))
                    for factor in own
                    if factor.plain and isinstance(factor.node, Tilde)
                ]
                remaining = [factor for factor in remaining if name not in factor.inputs]
                break
        else:
            return program.edited(edits), program.edited(assumed)


def _assumed(density: Density) -> str:
    """Returns what a `~` statement adds, written out. It is truncated at 0, or not at all."""
    variate, arguments = unparse(density.variate), unparse(*density.arguments)
    full = f"{density.family}_lpdf({variate} | {arguments})"
    if not getattr(density.node, "truncation", None):
        return full
    is_repeated = density.variate.type.is_container and all(
        each.type.is_scalar for each in density.arguments
    )
    times = f"num_elements({variate}) * " if is_repeated else ""
    return f"{full} - {times}{density.family}_lccdf(0 | {arguments})"


def _standard(flow: Flow, factor: Factor, parameter: Declaration) -> str:
    """Returns a density with the same mass as the term, or "" where none is known."""
    density = factor.plain
    if (
        density is None
        or (family := density.built_in) is None
        or (indices := density.indices_into(parameter.name)) is None
        or flow.inputs(*flow.conditions(factor.statement)) & flow.parameters.keys()
        or any(name.startswith(f"{density.family}_l") for name in flow.syntax.functions)
        or not _looks_only_back(flow, density, parameter, indices)
        or _may_repeat(factor, density, indices)
    ):
        return ""
    variate, size = unparse(density.variate), unparse(*parameter.base_dims)
    limits, truncation = (
        {side: evaluate(limit, {}) for side, limit in each.items()}
        for each in (parameter.constraints, getattr(factor.node, "truncation", {}))
    )
    if parameter.base == "simplex" and "simplex" in family.types:
        return f"dirichlet_lpdf({variate} | rep_vector(2, {size}))"
    if not parameter.is_plain_real:
        return ""
    if truncation:
        is_declared_range = truncation == limits == {"lower": 0} and density.centre
        return f"lognormal_lpdf({variate} | 0, 1)" if is_declared_range else ""
    has_free_location = family.location is not None and not (family.limits or family.is_circular)
    if not limits and has_free_location and family.is_joint and density.variate.type.array_rank:
        ones = f"rep_vector(1, {size})"
        is_whole = isinstance(density.variate, tree.Name)
        return f"multi_normal_lpdf({variate} | 0 * {ones}, diag_matrix({ones}))" if is_whole else ""
    if limits == {"lower": 0} and evaluate(density.centre, {}) == 0:
        count = "1" if density.variate.type.is_scalar else f"num_elements({variate})"
        return f"lognormal_lpdf({variate} | 0, 1) - {count} * log(2)"
    if not limits and has_free_location:
        return f"normal_lpdf({variate} | 0, 1)"
    if limits == {"lower": 0} and family.is_positive:
        return f"lognormal_lpdf({variate} | 0, 1)"
    if limits == family.limits == {"lower": 0, "upper": 1} and not family.is_joint:
        return f"beta_lpdf({variate} | 2, 2)"
    return ""


def _may_repeat(factor: Factor, density: Density, indices: tuple[Expression, ...]) -> bool:
    """Whether an element may get the density several times, by a loop, an index or an array."""
    used = variables_in(*indices)
    has_counter = any(each.origin == "local" for each in used)
    loops = (guard for guard in factor.statement.guards if guard.kind in ("for", "while"))
    is_single = not density.variate.type.is_container
    return (
        any(loop.variable not in used and not has_counter for loop in loops)
        or any(each.type.is_container for each in used)
        or not all(each.type.is_scalar or isinstance(each, tree.Range) for each in indices)
        or (is_single and not all(each.type.is_scalar for each in density.arguments))
    )


def _looks_only_back(
    flow: Flow, density: Density, parameter: Declaration, indices: tuple[Expression, ...]
) -> bool:
    """Whether the arguments use the parameter itself at most as a lag, as in `h[t - 1]`."""
    lagged = set()
    for node in walk(*density.arguments):
        if isinstance(node, tree.Index) and variables_in(*node.operands[1:]) == variables_in(
            *indices
        ):
            signs = tree.labels_in(*node.operands[1:]) & {"+", "-"}
            lagged |= {node.operands[0]} if signs == {"-"} else set()
    names = (node for node in walk(*density.arguments) if isinstance(node, tree.Name))
    others = (node for node in names if node.variable is not parameter or node not in lagged)
    return parameter.name not in flow.inputs(*others)
