"""Finds the statements that drop constants, and makes them keep those."""

from functools import lru_cache

from bfcheck.stan.factors.densities import density_at, density_suffix
from bfcheck.stan.language.expressions import UNKNOWN, Call, Expression, Name, unparse
from bfcheck.stan.language.program import Edit, Place, Program
from bfcheck.stan.language.syntax import Tilde
from bfcheck.stan.rewrites.editing import renamed, unused_name
from bfcheck.stan.rewrites.truncation import refuse_repeated_effects, written_out
from bfcheck.stan.rewrites.unit_vectors import places_of_unit_vectors, without_radial_constant


def _unnormalised(program: Program) -> list[Expression]:
    """Returns the calls of `_lupdf` and `_lupmf` functions, and their uses as arguments."""
    names = (each for each in program.syntax.nodes() if isinstance(each, Call | Name))
    found = (each for each in names if each.label.endswith(("_lupdf", "_lupmf")))
    return [each for each in found if isinstance(each, Call) or not each.variable]


def places_that_drop_constants(program: Program) -> list[Place]:
    starts = sorted(each.start for each in (*program.syntax.tildes(), *_unnormalised(program)))
    return list(dict.fromkeys(map(program.place_at, starts)))


def has_other_constants(program: Program) -> bool:
    """Whether Stan's density of the program may differ from the one with all constants."""
    return bool(places_that_drop_constants(program) or places_of_unit_vectors(program))


def dropping_statements(program: Program) -> dict[object, Place]:
    """Returns where densities drop constants, by a key that is the same across programs."""
    densities = filter(None, map(density_at, program.syntax.nodes()))
    return {
        each.key: program.place_at(each.node.start) for each in densities if each.drops_constants
    }


@lru_cache(maxsize=64)
def with_all_constants(program: Program) -> Program:
    """Returns the program with `~`, `_lupdf` and `_lupmf` made to keep their constants.

    The constant that Stan adds for a unit vector is taken off.
    """
    program = program.edited(
        renamed(each, f"{each.label[:-5]}l{each.label[-3:]}") for each in _unnormalised(program)
    )
    tildes = program.syntax.tildes()
    program = program.edited(Edit(each.start, each.end, _in_full(program, each)) for each in tildes)
    return without_radial_constant(program)


def _in_full(program: Program, tilde: Tilde) -> str:
    family = tilde.distribution
    variate, arguments = unparse(tilde.variate), unparse(*tilde.arguments)
    suffix = density_suffix(family, tilde.variate, program.syntax)
    full = f"{family}_{suffix}({variate} | {arguments})"
    if {f"{family}_lpdf", f"{family}_lpmf"} <= program.syntax.functions.keys():
        return unparse(tilde)  # Stan chooses between the user's two, which by now drop nothing.
    if not tilde.truncation:
        return f"target += {full};"
    refuse_repeated_effects(program, tilde)
    shape = tilde.variate.type
    if tilde.function and shape != UNKNOWN and all(each.type.is_scalar for each in tilde.arguments):
        added = f"target += {full};"
        return written_out(program, tilde, added, is_container=shape.is_container)
    # The statement stays, so that Stan itself handles the truncation.
    if not tilde.function:
        unnormalised = f"{family}_lu{suffix[1:]}({variate} | {arguments})"
        return f"{{ {unparse(tilde)} target += {full} - {unnormalised}; }}"
    # An `_lp` function may not call `_lupdf`. There, `target()` shows what a plain `~` adds.
    added = unused_name(program, "added")
    return (
        f"{{ real {added} = target(); {variate} ~ {family}({arguments}); "
        f"{added} = target() - {added}; {unparse(tilde)} target += {full} - 2 * {added}; }}"
    )
