"""Makes an improper prior proper."""

import math
from collections.abc import Collection, Mapping

from bfcheck.stan.language.coordinates import element_of, parameter_of
from bfcheck.stan.language.expressions import unparse
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.language.syntax import Declaration
from bfcheck.stan.rewrites.editing import with_statements


def anchored(
    program: Program,
    improper: Collection[str],
    coordinates: list[str],
    shifts: Mapping[str, float] = {},
    spread: float = 1,
) -> Program | None:
    """Puts a proper factor on each improper coordinate, or returns None if none suits one.

    `shifts` move some parameters' factors by that much on the unconstrained scale. `spread`
    is the width of those on positive parameters.
    """
    terms = []
    for name in dict.fromkeys(map(parameter_of, improper)):
        each, shift = program.syntax.declared("parameters")[name], shifts.get(name, 0)
        own = [one for one in coordinates if parameter_of(one) == name]
        chosen = [one for one in own if one in improper]
        bounds = {side: evaluate(limit, {}) for side, limit in each.bounds.items()}
        if not each.is_plain_real:
            members = (".".join(one.split(".")[: 1 + len(each.array_dims)]) for one in chosen)
            terms += [_of_whole(each, element_of(one), shift) for one in dict.fromkeys(members)]
        elif len(each.dims) <= 1 and chosen == own and bounds in ({}, {"lower": 0}):
            family, scale = ("lognormal", spread) if bounds else ("normal", 1)
            terms.append(f"{family}_lpdf({name} | {shift}, {scale})")
        else:
            terms += [_of_element(each, element_of(one), shift, spread) for one in chosen]
    if not all(terms):
        return None
    text = "".join(f" target += {each}; " for each in terms)
    return with_statements(program, "model", text) if terms else program


def _of_element(declaration: Declaration, element: str, shift: float, spread: float) -> str:
    index = element.removeprefix(declaration.name)
    limits = {
        side: f"({unparse(limit)}){index if limit.type.is_container else ''}"
        for side, limit in declaration.bounds.items()
    }
    match limits:
        case {"lower": lower, "upper": upper}:
            share, width = f"{element} - {lower}", f"({upper} - {lower})"
            return f"beta_lpdf(({share}) * inv{width} | {5 + shift}, 5) - log{width}"
        case {"lower": lower}:
            return f"lognormal_lpdf({element} - {lower} | {shift}, {spread})"
        case {"upper": upper}:
            return f"lognormal_lpdf({upper} - {element} | {shift}, {spread})"
    return f"normal_lpdf({element} | {shift}, 1)"


def _of_whole(declaration: Declaration, value: str, shift: float) -> str:
    size, standard = f"rows({value})", f"normal_lpdf(to_vector({value}) | 0, 1)"
    scale = f"diag_matrix(rep_vector({math.exp(shift) / 10}, {size}))"
    return {
        "ordered": f"normal_lpdf({value} | {shift}, 1)",
        "positive_ordered": f"lognormal_lpdf({value} | {shift}, 1)",
        "simplex": f"dirichlet_lpdf({value} | rep_vector({5 + shift}, {size}))",
        "cov_matrix": f"wishart_lpdf({value} | 2 * {size} + 6, {scale})",
        "cholesky_factor_cov": f"{standard} + lognormal_lpdf(diagonal({value}) | 0, 1)",
        "sum_to_zero_vector": standard,
        "sum_to_zero_matrix": standard,
    }.get(declaration.base, "")
