"""Makes an improper prior proper."""

from collections.abc import Collection

from bfcheck.stan.language.coordinates import element_of, parameter_of
from bfcheck.stan.language.program import Program
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.rewrites.editing import appended


def anchored(program: Program, improper: Collection[str], coordinates: list[str]) -> Program | None:
    """Puts a proper factor on each improper coordinate, or returns None if none suits one."""
    statements = []
    for name in dict.fromkeys(map(parameter_of, improper)):
        declaration = program.syntax.declared("parameters")[name]
        bounds = {side: evaluate(each, {}) for side, each in declaration.bounds.items()}
        if (
            not declaration.is_plain_real
            or bounds not in ({}, {"lower": 0})
            or "model" not in program.syntax.blocks
        ):
            return None
        own = [each for each in coordinates if parameter_of(each) == name]
        if len(declaration.dims) <= 1 and all(each in improper for each in own):
            variates = [name]
        else:
            variates = [element_of(each) for each in own if each in improper]
        family = "lognormal" if bounds else "normal"
        statements += [f"target += {family}_lpdf({each} | 0, 1);" for each in variates]
    text = f" {' '.join(statements)} "
    return program.edited([appended(program, "model", text)]) if statements else program
