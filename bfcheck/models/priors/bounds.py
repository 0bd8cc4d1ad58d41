"""What a parameter's declared bounds cut off its prior."""

import math

from bfcheck.base.arrays import Data
from bfcheck.stan.factors.densities import Density
from bfcheck.stan.families.family import Argument, Family
from bfcheck.stan.language.expressions import Expression, structure, unparse, walk
from bfcheck.stan.language.sizes import evaluate, evaluate_angle
from bfcheck.stan.language.syntax import Declaration


def uses_container(*expressions: Expression) -> bool:
    """Whether they mention an array, vector or matrix, indexed or not."""
    return any(
        isinstance(each, Expression) and each.type.is_container for each in walk(*expressions)
    )


def is_centred(density: Density, data: Data, at: float | None = 0) -> bool:
    centre = 0 if density.family == "std_normal" else evaluate(density.centre, data)
    return at is not None and centre == at


def sides_cut(declaration: Declaration, density: Density | None, data: Data) -> list[str]:
    """Returns `lower` and `upper`, unless the density has no mass beyond that bound anyway."""
    bounds = declaration.bounds
    if not density or not (family := density.built_in):
        return list(bounds)
    if family.is_circular:
        return [] if _may_span_the_circle(declaration, data) else list(bounds)
    return [side for side, bound in bounds.items() if _cuts(side, bound, density, family, data)]


def _may_span_the_circle(declaration: Declaration, data: Data) -> bool:
    if len(declaration.bounds) < 2:
        return False
    lower, upper = (evaluate_angle(declaration.bounds[side], data) for side in ("lower", "upper"))
    return lower is None or upper is None or upper - lower > 2 * math.pi - 0.01


def _cuts(side: str, bound: Expression, density: Density, family: Family, data: Data) -> bool:
    end = family.limits.get(side)
    limit: float | None = end if isinstance(end, int) else None
    if isinstance(end, Argument) and (argument := density.argument(end.at)):
        if structure(argument) == structure(bound):
            return False
        if (limit := evaluate(argument, data)) is None:
            # A location may lie anywhere. What is only a limit is presumably within the bounds.
            return end.at == family.location
    if limit is None or (value := evaluate(bound, data)) is None:
        return True
    return value > limit if side == "lower" else value < limit


def is_halved(declaration: Declaration, density: Density, data: Data) -> bool:
    """Whether one bound cuts a symmetric density, at its centre."""
    limits = [declaration.bounds[side] for side in sides_cut(declaration, density, data)]
    return len(limits) == 1 and is_centred(density, data, evaluate(limits[0], data))


def normaliser_of(
    declaration: Declaration, density: Density, data: Data, arguments: str | None = None
) -> str | None:
    """Returns the term that renormalises the density, if one is needed and can be written.

    `arguments` replace the density's own, and have the same shapes and centre.
    """
    if not (cutting := sides_cut(declaration, density, data)):
        return None
    if density.built_in and density.built_in.is_circular:
        return None  # Stan's CDF holds only from −π to π.
    arguments = arguments or unparse(*density.arguments)
    calls = {
        side: f"({unparse(declaration.bounds[side])}{' | ' if arguments else ''}{arguments})"
        for side in cutting
    }
    is_one = density.variate.type.is_scalar
    times = "" if is_one else f"num_elements({unparse(density.variate)}) * "
    is_alike = is_one or all(
        each.type.is_scalar or not uses_container(each) for each in density.arguments
    )
    if len(cutting) == 2:
        lcdfs = ", ".join(f"{density.family}_lcdf{calls[side]}" for side in ("upper", "lower"))
        return f"-{times}log_diff_exp({lcdfs})" if is_alike else None
    if is_halved(declaration, density, data):
        return f"{times}log(2)"
    # With array arguments, the CDF sums over the elements by itself.
    suffix = "lccdf" if cutting == ["lower"] else "lcdf"
    return f"-{times if is_alike else ''}{density.family}_{suffix}{calls[cutting[0]]}"
