"""A model with its likelihood switched off."""

from collections.abc import Mapping
from typing import Any

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError, suggest
from bfcheck.stan.factors.terms import Terms
from bfcheck.stan.language.data import with_overrides
from bfcheck.stan.language.program import Program
from bfcheck.stan.rewrites.centring import non_centred

GIVE_PRIOR_ONLY = "Give the model `prior_only`: data that switches its likelihood off."


def prior_of(
    program: Program, data: Mapping[str, Any], prior_only: Mapping[str, Any] | None
) -> tuple[Program, Data]:
    """Returns a program and data whose density is the prior, in a form that NUTS explores well."""
    if prior_only is not None:
        return non_centred(program), switched_off(program, data, prior_only)
    terms = Terms(program)
    if terms.ambiguous:
        place, why = terms.ambiguous[0]
        raise InputError(why, *place, GIVE_PRIOR_ONLY)
    return non_centred(terms.prior_program()), dict(data)


def switched_off(program: Program, data: Mapping[str, Any], prior_only: Mapping[str, Any]) -> Data:
    declared = program.syntax.declared("data")
    for name in sorted(prior_only.keys() - declared.keys()):
        fix = suggest(name, declared) or "Correct `prior_only` in the audit file."
        why = f"`prior_only` sets `{name}`, which is not data here"
        raise InputError(why, program.file, fix=fix)
    return with_overrides(program, data, prior_only)
