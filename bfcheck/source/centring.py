"""Takes the funnels out of a hierarchical prior without changing it."""

import re
from collections import Counter
from functools import lru_cache

from bfcheck.source.densities import CENTRES, densities_in, density_of
from bfcheck.source.program import Edit, Program
from bfcheck.source.syntax import Declaration, Increment, Tilde, walk
from bfcheck.source.tokens import names, spell

_LOCATION_SCALE = {family: (at, at + 1) for family, at in CENTRES.items()}


@lru_cache(maxsize=64)
def non_centred(program: Program) -> Program:
    """The same distribution, with hierarchical parameters sampled on a standard scale.

    `theta ~ normal(mu, tau)` is a funnel that NUTS cannot explore once the likelihood is off.
    Declaring `<offset=mu, multiplier=tau>` removes it and changes neither mass nor draws.
    """
    parameters = program.syntax.declared("parameters")
    sharing_a_statement = Counter(each.start for each in parameters.values())
    transforms = _location_scale_transforms(program)
    moved: dict[str, str] = {}
    edits = []
    # A parameter is declared anew at the end of the block, after those its transform uses.
    while ready := [name for name, (_, uses) in transforms.items() if not uses & transforms.keys()]:
        for name in ready:
            transform, _ = transforms.pop(name)
            declaration = parameters[name]
            if sharing_a_statement[declaration.start] == 1:
                written = spell(declaration.type_tokens)
                typed = re.sub(rf"\b{declaration.base}\b", rf"\g<0>{transform}", written, count=1)
                moved[name] = f"{typed} {name};"
                edits.append(Edit(declaration.start, declaration.end, ""))
    if not moved:
        return program
    end = program.syntax.blocks["parameters"].end - 1
    return program.edited([*edits, Edit(end, end, " ".join(moved.values()))])


def _location_scale_transforms(program: Program) -> dict[str, tuple[str, set[str]]]:
    """For each parameter that can be standardised: its transform, and the names that uses."""
    syntax = program.syntax
    parameters = syntax.declared("parameters")
    visible = syntax.declared("data") | syntax.declared("transformed data") | parameters
    scalars = {name for name, each in visible.items() if not each.dims} | {
        "sqrt",
        "exp",
        "inv_sqrt",
    }
    bounding = set().union(*(names(each.type_tokens) for each in parameters.values()))
    found: dict[str, list[tuple[str, set[str]] | None]] = {}
    for statement, guards in walk(syntax.statements("model")):
        if isinstance(statement, Tilde):
            densities = [density_of(statement)]
        else:
            densities = (
                list(densities_in(statement.value)) if isinstance(statement, Increment) else []
            )
        for density in densities:
            name = density.variate[0].text if density.variate else ""
            if not _is_free(parameters.get(name)) or name in bounding or density.is_cumulative:
                continue
            transform = None
            positions = _LOCATION_SCALE.get(density.family, ())
            # Under an `if`, the scale need not be positive wherever the declaration is evaluated.
            if (
                positions
                and len(density.arguments) > positions[1]
                and all(guard.loop_variable for guard in guards)
            ):
                location, scale = (density.arguments[position] for position in positions)
                uses = names(location + scale)
                if uses <= scalars and uses & parameters.keys() and name not in uses:
                    transform = (f"<offset=({spell(location)}), multiplier=({spell(scale)})>", uses)
            found.setdefault(name, []).append(transform)
    return {name: each[0] for name, each in found.items() if len(each) == 1 and each[0]}


def _is_free(declaration: Declaration | None) -> bool:
    return (
        declaration is not None
        and declaration.base in ("real", "vector", "row_vector")
        and not declaration.constraints
    )
