"""A likelihood with something simple in the place of each of Stan's densities.

Such a density integrates to 1. So with 0 in its place, what remains is the log of the whole
likelihood's integral, even for a mixture. With 1 for each observation, the program counts them.
"""

from collections.abc import Callable

from bfcheck.stan.factors.densities import Density
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language.expressions import Call, Expression, unparse, walk
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Tilde
from bfcheck.stan.rewrites.editing import appended, without_blocks

StandIn = Callable[[Density], str]
MARK = 0.3779
"""What `marked` adds to each value, so that a zero shows too."""
UNLIKELY = -700
"""The log of nearly the least density that a computer can hold."""

_FLAT = "bfcheck_flat"
_FLATTENERS = " ".join(
    [
        f"vector {_FLAT}(real v) {{ return rep_vector(v, 1); }}",
        *(
            f"vector {_FLAT}({kind} v) {{ return to_vector(v); }}"
            for kind in ("vector", "row_vector", "matrix", "array[] real")
        ),
        *(
            f"vector {_FLAT}(array[] {kind} v) {{ vector[num_elements(v)] flat; "
            "for (i in 1:size(v)) { int n = num_elements(v[i]); "
            "flat[((i - 1) * n + 1):(i * n)] = to_vector(v[i]); } return flat; }"
            for kind in ("vector", "row_vector")
        ),
    ]
)


def nothing(density: Density) -> str:
    return "0.0"


def counted(density: Density) -> str:
    return _summed(density, f"rows({_flat(density)})")


def unlikely(density: Density) -> str:
    return f"{UNLIKELY}.0 * {counted(density)}"


def counted_if_above(density: Density) -> str:
    """Counts the observations that are censored from above."""
    return counted(density) if density.suffix == "lccdf" else "0.0"


def marked(density: Density) -> str:
    return _summed(density, f"sum({_flat(density)} + {MARK})")


def trials(density: Density) -> str:
    """Counts single observations, of which a binomial or multinomial count stands for several."""
    if density.trials:
        return f"sum({_sizes(density, density.trials)})"
    return f"sum({_flat(density)})" if _fixes_total(density) else counted(density)


def fingerprint(density: Density) -> str:
    """Gives the same sum for the same single observations, however they are ordered or grouped."""
    values = _flat(density)
    if density.trials:
        sizes = _sizes(density, density.trials)
        return f"sum({values} * {_mixed('1')} + ({sizes} - {values}) * {_mixed('0')})"
    if _fixes_total(density):
        categories = f"cumulative_sum(rep_vector(1, rows({values})))"
        return f"dot_product({values}, {_mixed(categories)})"
    return _summed(density, f"sum({_mixed(values)})")


def fingerprint_of_limits(density: Density) -> str:
    return _summed(density, f"sum({_mixed(_flat(density))})")


def fingerprint_of_log_limits(density: Density) -> str:
    return _summed(density, f"sum({_mixed(f'log({_flat(density)})')})")


def totals(density: Density) -> str:
    """Gives the same sum where the same groups of counts have their totals fixed."""
    if density.trials:
        return fingerprint(density)
    return _mixed(f"sum({_mixed(_flat(density))})") if _fixes_total(density) else "0.0"


def orderings(density: Density) -> str:
    """Gives the log of the number of sequences of single observations that a count stands for."""
    values = _flat(density)
    if density.trials:
        sizes = _sizes(density, density.trials)
        return f"sum(lgamma({sizes} + 1) - lgamma({values} + 1) - lgamma({sizes} - {values} + 1))"
    if _fixes_total(density):
        return f"lgamma(sum({values}) + 1) - sum(lgamma({values} + 1))"
    return "0.0"


def likelihood_alone(factorisation: Factorisation) -> Program:
    program = factorisation.keeping(factorisation.likelihood.factors)
    return without_blocks(program, "generated quantities")


def skeleton(
    factorisation: Factorisation, density: StandIn, censored: StandIn = nothing
) -> Program:
    """Returns the likelihood alone, with stand-ins."""
    likelihood = factorisation.likelihood
    edits = [factor.replaced("0.0") for factor in factorisation.having("prior")]
    edits += [_replaced(each, density(each)) for each in likelihood.densities]
    edits += [_replaced(each, censored(each)) for each in likelihood.censored]
    cdfs = {each.node: each for each in likelihood.censored}
    for node in walk(*(factor.node for factor in likelihood.factors)):
        if isinstance(node, Call) and node.label == "log_diff_exp" and node.operands[0] in cdfs:
            edits.append(Edit(node.start, node.end, f"({censored(cdfs[node.operands[0]])})"))
    program = factorisation.program
    if any(_FLAT in each.text for each in edits):
        has_functions = "functions" in program.syntax.blocks
        edits.append(
            appended(program, "functions", _FLATTENERS)
            if has_functions
            else Edit(0, 0, f"functions {{ {_FLATTENERS} }} ")
        )
    return without_blocks(program.edited(edits), "generated quantities")


def _replaced(density: Density, value: str) -> Edit:
    node = density.node
    return Edit(
        node.start, node.end, f"target += {value};" if isinstance(node, Tilde) else f"({value})"
    )


def _flat(density: Density) -> str:
    return f"{_FLAT}({unparse(density.variate)})"


def _fixes_total(density: Density) -> bool:
    return bool(density.built_in and density.built_in.fixes_total)


def _sizes(density: Density, sizes: Expression) -> str:
    """Returns the number of trials behind each of a binomial's counts."""
    flat = unparse(sizes) if sizes.type.is_scalar else f"{_FLAT}({unparse(sizes)})"
    return f"(0 * {_flat(density)} + {flat})"


def _mixed(values: str) -> str:
    return f"asinh({values} + {MARK})"


def _summed(density: Density, value: str) -> str:
    """Repeats the value as Stan repeats one observation against a vector of arguments."""
    containers = [each for each in density.arguments if each.type.is_container]
    family = density.built_in
    takes_whole_vectors = family and (family.is_categorical or family.glm_of)
    is_repeated = density.variate.type.is_scalar and not takes_whole_vectors
    return (
        f"num_elements({unparse(containers[0])}) * {value}" if is_repeated and containers else value
    )
