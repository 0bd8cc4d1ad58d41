"""Equivalent forms of the statements that the embedded engine cannot build."""

from collections.abc import Callable
from functools import lru_cache

from bfcheck.models.source.analysis.densities import density_at, is_built_in
from bfcheck.models.source.language.expressions import UNKNOWN, Call, Expression, labels_in, unparse
from bfcheck.models.source.language.syntax import Tilde
from bfcheck.models.source.program import Edit, Program
from bfcheck.models.source.rewrites.editing import unused_name
from bfcheck.models.source.rewrites.truncation import written_out


@lru_cache(maxsize=64)
def with_truncations_written_out(program: Program, compiles: Callable[[Program], bool]) -> Program:
    """Writes out the truncation of a container with scalar arguments, if it is in a function.

    The engine would drop that normaliser. So where a type is unknown, Stan's compiler is asked.
    """

    def is_scalar(tilde: Tilde, value: Expression) -> bool:
        if value.type != UNKNOWN:
            return value.type.is_scalar
        probe = f"{{ real {unused_name(program, 'probe')} = {unparse(value)}; }}"
        return compiles(program.edited([Edit(tilde.start, tilde.end, probe)]))

    edits = []
    for tilde in (each for each in program.syntax.tildes() if each.function and each.truncation):
        is_container = not is_scalar(tilde, tilde.variate)
        if is_container and all(is_scalar(tilde, each) for each in tilde.arguments):
            plain = f"{unparse(tilde.variate)} ~ {tilde.distribution}({unparse(*tilde.arguments)});"
            text = written_out(program.syntax, tilde, plain, is_container=True)
            edits.append(Edit(tilde.start, tilde.end, text))
    return program.edited(edits)


@lru_cache(maxsize=64)
def skipping_empty_densities(program: Program) -> Program:
    """Evaluates each of Stan's own densities only if it has observations.

    Of none, a log density or log CDF is 0 and a CDF is 1. The engine settles these conditions
    when it builds the model. A user's density runs as written, since it may add anything.
    """
    edits = []
    densities = filter(None, map(density_at, program.syntax.nodes()))
    for node, family, suffix, variate, arguments in densities:
        containers = [each for each in arguments if each.type.is_container]
        sized = containers[:1] if variate.type.is_scalar else [variate]
        is_stans = is_built_in(family) and not program.syntax.definitions(node)
        is_sum = isinstance(node, Call) and node.label.startswith("reduce_sum")
        has_effect = any(each.endswith(("_rng", "_lp")) for each in labels_in(*sized))
        if sized and (is_stans or is_sum) and not has_effect:
            is_design = family.endswith("_glm") and variate.type.is_scalar
            size = f"{'rows' if is_design else 'size'}({unparse(*sized)})"
            before, after = f"({size} == 0 ? {float(suffix == 'cdf')} : ", ")"
            if isinstance(node, Tilde):
                before, after = f"{{ if ({size} > 0) ", " }"
            edits += [Edit(node.start, node.start, before), Edit(node.end, node.end, after)]
    return program.edited(edits)
