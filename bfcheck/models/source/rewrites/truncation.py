"""Writes out what Stan does for `T[, ]`, for use inside functions."""

from bfcheck.models.source.analysis.densities import density_suffix
from bfcheck.models.source.language.expressions import unparse
from bfcheck.models.source.language.syntax import Syntax, Tilde


def written_out(syntax: Syntax, tilde: Tilde, untruncated: str, *, is_container: bool) -> str:
    """Returns the statement `untruncated`, with the test of the limits and the normaliser.

    The arguments must be scalars, so that all the observations have the same normaliser.
    """
    family, variate = tilde.distribution, f"({unparse(tilde.variate)})"
    limits = {side: f"({unparse(limit)})" for side, limit in tilde.truncation.items()}
    is_discrete = density_suffix(family, tilde.variate, syntax) == "lpmf"
    for own in syntax.functions.get(f"{family}_lcdf", ()):
        is_discrete = own.arguments[0].type.base == "int"

    def cdf(suffix: str, side: str) -> str:
        # The lower limit itself is in the range.
        at = limits[side] + " - 1" * (is_discrete and side == "lower")
        return f"{family}_{suffix}({at} | {unparse(*tilde.arguments)})"

    if len(limits) == 2:
        mass = f"log_diff_exp({cdf('lcdf', 'upper')}, {cdf('lcdf', 'lower')})"
    else:
        mass = cdf("lccdf", "lower") if "lower" in limits else cdf("lcdf", "upper")
    tests, guard = {"lower": f"{variate} <", "upper": f"{variate} >"}, ""
    if is_container:
        tests = {"lower": f"min{variate} <", "upper": f"max{variate} >"}
        mass, guard = f"size{variate} * {mass}", f"if (size{variate} > 0) "
    outside = " || ".join(f"{tests[side]} {limit}" for side, limit in limits.items())
    normalised = f"if ({outside}) target += negative_infinity(); else target += -{mass};"
    return f"{{ {guard}{{ {untruncated} {normalised} }} }}"
