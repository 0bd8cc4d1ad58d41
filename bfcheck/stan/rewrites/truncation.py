"""Writes out what Stan does for `T[, ]`."""

from collections.abc import Sequence

from bfcheck.base.errors import InputError
from bfcheck.stan.factors.densities import density_suffix
from bfcheck.stan.language.expressions import Expression, labels_in, unparse
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.syntax import Syntax, Tilde
from bfcheck.stan.rewrites.editing import unused_name


def refuse_repeated_effects(program: Program, tilde: Tilde) -> None:
    """Refuses an `_lp` call in a truncated statement, whose operands are evaluated repeatedly."""
    if name := min((each for each in labels_in(tilde) if each.endswith("_lp")), default=""):
        raise InputError(
            f"a truncated statement runs `{name}` more than once, and each run adds to the target",
            *program.place_at(tilde.start),
            "Assign its result to a variable first, and use that here.",
        )


def written_out(
    program: Program,
    tilde: Tilde,
    untruncated: str,
    *,
    is_container: bool,
    containers: Sequence[Expression] = (),
) -> str:
    """Returns the statement `untruncated`, with the test of the limits and the normaliser.

    `is_container` describes the variate, and `containers` are the arguments that are no scalars.
    """
    variate = f"({unparse(tilde.variate)})"
    tests, guard, count = {"lower": f"{variate} <", "upper": f"{variate} >"}, "", ""
    if is_container:
        tests = {"lower": f"min{variate} <", "upper": f"max{variate} >"}
        guard = f"if (size{variate} > 0) "
        count = "" if containers else f"size{variate} * "
    loop, arguments = "", unparse(*tilde.arguments)
    if containers and len(tilde.truncation) == 2:
        # The logs of products cannot be subtracted, so each element has its own normaliser.
        index = unused_name(program, "element")
        loop = f"for ({index} in 1:size({unparse(containers[0])})) "
        arguments = ", ".join(
            f"({unparse(each)})[{index}]" if each in containers else unparse(each)
            for each in tilde.arguments
        )
    outside = " || ".join(f"{tests[side]} ({unparse(at)})" for side, at in tilde.truncation.items())
    normaliser = f"{loop}target += -{count}{_log_mass(program.syntax, tilde, arguments)};"
    normalised = f"if ({outside}) target += negative_infinity(); else {normaliser}"
    return f"{{ {guard}{{ {untruncated} {normalised} }} }}"


def _log_mass(syntax: Syntax, tilde: Tilde, arguments: str) -> str:
    family, limits = tilde.distribution, tilde.truncation
    is_discrete = density_suffix(family, tilde.variate, syntax) == "lpmf"
    for own in syntax.functions.get(f"{family}_lcdf", ()):
        is_discrete = own.arguments[0].type.base == "int"

    def cdf(suffix: str, side: str) -> str:
        at = f"({unparse(limits[side])})"
        if is_discrete and side == "lower":
            at += " - 1"  # The lower limit itself is in the range.
        return f"{family}_{suffix}({at} | {arguments})"

    if len(limits) == 2:
        return f"log_diff_exp({cdf('lcdf', 'upper')}, {cdf('lcdf', 'lower')})"
    return cdf("lccdf", "lower") if "lower" in limits else cdf("lcdf", "upper")
