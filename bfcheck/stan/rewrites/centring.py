"""Takes the funnels out of a hierarchical prior without changing it."""

from collections import Counter
from functools import lru_cache

from bfcheck.stan.factors.densities import Density, densities_in
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression, Variable, unparse, variables_in
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Declaration, Syntax, Tilde, flatten
from bfcheck.stan.rewrites.editing import appended

_VISIBLE = ("data", "transformed data", "parameters")


@lru_cache(maxsize=64)
def non_centred(program: Program) -> Program:
    """Returns the same distribution, with hierarchical parameters sampled on a standard scale.

    `theta ~ normal(mu, tau)` is a funnel that NUTS cannot explore once the likelihood is off.
    Declaring `<offset=mu, multiplier=tau>` removes it and changes neither mass nor draws.
    """
    sharing = Counter(each.start for each in program.syntax.statements("parameters"))
    waiting = _locations_and_scales(program.syntax)
    edits, moved = [], []
    # A parameter is declared anew at the end of the block, after those its transform uses.
    while ready := [each for each in waiting if not variables_in(*waiting[each]) & waiting.keys()]:
        for each in ready:
            location, scale = map(unparse, waiting.pop(each))
            if sharing[each.start] == 1:
                array = f"array[{unparse(*each.array_dims)}] " if each.array_dims else ""
                size = f"[{unparse(*each.base_dims)}]" if each.base_dims else ""
                transform = f"<offset=({location}), multiplier=({scale})>"
                moved.append(f"{array}{each.base}{transform}{size} {each.name};")
                edits.append(Edit(each.start, each.end, ""))
    if not moved:
        return program
    return program.edited([*edits, appended(program, "parameters", " ".join(moved))])


def _locations_and_scales(syntax: Syntax) -> dict[Declaration, tuple[Expression, ...]]:
    """Returns the parameters that can be standardised, each with its prior's location and scale."""
    bounding = variables_in(*syntax.statements("parameters"))
    found: dict[Declaration, list[tuple[Expression, ...]]] = {}
    for statement in flatten(syntax.statements("model")):
        adds = isinstance(statement, Tilde) or statement.keyword == "target"
        for density in densities_in(statement) if adds else ():
            own = getattr(tree.split_indices(density.variate)[0], "variable", None)
            if isinstance(own, Declaration) and _is_free(own) and not density.is_cumulative:
                # Under an `if`, the scale may be negative where the declaration is evaluated.
                is_always = all(guard.kind == "for" for guard in statement.guards)
                pair = _pair(density, own) if is_always and own not in bounding else ()
                found.setdefault(own, []).append(pair)
    return {own: pairs[0] for own, pairs in found.items() if len(pairs) == 1 and pairs[0]}


def _is_free(declaration: Declaration) -> bool:
    is_plain = declaration.base in ("real", "vector", "row_vector") and not declaration.constraints
    return is_plain and declaration.origin == "parameters"


def _pair(density: Density, own: Variable) -> tuple[Expression, ...]:
    """Returns the location and scale if they are simple functions of other, scalar parameters."""
    pair = (density.centre, *density.scales) if density.centre else ()
    used = variables_in(*pair)
    is_simple = all(
        each.type.is_scalar
        and (not isinstance(each, tree.Call) or each.label in ("sqrt", "exp", "inv_sqrt"))
        for each in tree.walk(*pair)
        if isinstance(each, Expression)
    )
    origins = {each.origin for each in used}
    is_visible = "parameters" in origins and origins <= set(_VISIBLE) and own not in used
    return pair if len(pair) == 2 and is_simple and is_visible else ()
