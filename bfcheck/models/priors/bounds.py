"""What a parameter's declared bounds cut off its prior."""

from bfcheck.base.arrays import Data
from bfcheck.stan.factors.densities import POSITIVE, Density
from bfcheck.stan.language.expressions import Expression, unparse, walk
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.language.syntax import Declaration


def uses_container(*expressions: Expression) -> bool:
    """Whether they mention an array, vector or matrix, indexed or not."""
    return any(
        isinstance(each, Expression) and each.type.is_container for each in walk(*expressions)
    )


def is_centred(density: Density, data: Data, at: float | None = 0) -> bool:
    centre = 0 if density.family == "std_normal" else evaluate(density.centre, data)
    return at is not None and centre == at


def cutting_sides(declaration: Declaration, family: str, data: Data) -> list[str]:
    """Returns `lower` and `upper`, unless the family has no mass beyond that bound anyway."""
    if family in ("uniform", "pareto", "von_mises"):
        return []
    natural = {"lower": 0} if family in POSITIVE else {}
    if family.startswith("beta"):
        natural = {"lower": 0, "upper": 1}
    values = {side: evaluate(each, data) for side, each in declaration.bounds.items()}
    return [side for side, value in values.items() if value is None or value != natural.get(side)]


def normaliser_of(
    declaration: Declaration, density: Density, data: Data, arguments: str | None = None
) -> str | None:
    """Returns the term that renormalises the density, if one is needed and can be written.

    `arguments` replace the density's own, and have the same shapes and centre.
    """
    if not (cutting := cutting_sides(declaration, density.family, data)):
        return None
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
    if is_centred(density, data, evaluate(declaration.bounds[cutting[0]], data)):
        return f"{times}log(2)"
    # With array arguments, the CDF sums over the elements by itself.
    suffix = "lccdf" if cutting == ["lower"] else "lcdf"
    return f"-{times if is_alike else ''}{density.family}_{suffix}{calls[cutting[0]]}"
