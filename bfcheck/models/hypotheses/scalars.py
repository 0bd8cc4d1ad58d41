"""Splits a parameter into one for each of its elements, and leaves the density as it is.

`vector[2] b` becomes `real b_1; real b_2;`, and the transformed parameter `b = [b_1, b_2]'`.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.models.hypotheses.names import Names
from bfcheck.models.hypothesis import Linear, Unbuildable
from bfcheck.models.priors.rescaling import restated, summed
from bfcheck.models.priors.stated import Part, Priors, Stated
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.coordinates import coordinate_of
from bfcheck.stan.language.elements import literal_of
from bfcheck.stan.language.expressions import Expression, Name, unparse, variables_in
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Declaration, Statement, Tilde, flatten
from bfcheck.stan.rewrites.editing import real_declaration, redeclared, with_derived

_MOST_ELEMENTS = 500


def as_scalars(
    names: Names, data: Data, parameters: Sequence[str]
) -> tuple[Program, dict[str, str]]:
    """Also returns the name that each coordinate of these parameters then has."""
    program, priors = names.model.source, Priors(names.model, data)
    declared = program.syntax.declared("parameters")
    scalars: dict[str, str] = {}
    declarations, definitions, edits = {}, [], list(_stated_of_copies(names, priors))
    for name in parameters:
        each, shape = declared[name], names.shape(name)
        if not shape:
            scalars[name] = name
            continue
        _refuse_unsplittable(each, shape, priors)
        own = {x: _unused(program, coordinate_of(name, x)) for x in np.ndindex(shape)}
        scalars |= {coordinate_of(name, at): scalar for at, scalar in own.items()}
        declarations[name] = " ".join(_declaration(each, at, x) for at, x in own.items())
        definitions.append(f"{each.unconstrained_type} {name} = {literal_of(each, shape, own)};")
        for stated in priors.on(Part(name)):
            edits += _element_by_element(stated, name, scalars, priors)
    program = program.edited([*edits, *redeclared(program, declarations)])
    return with_derived(program, definitions), scalars


def refuse_use_in_declarations(each: Declaration, others: Iterable[Declaration]) -> None:
    """For a parameter that is to become a transformed one, which no declaration can then read."""
    for other in others:
        if any(
            isinstance(x, Name) and x.label == each.name for x in tree.walk(*other.type_expressions)
        ):
            why = f"the declaration of `{other.name}` uses `{each.name}`"
            fix = f"Compute `{other.name}` under `transformed parameters`, from one that is free."
            raise Unbuildable(why, fix, other.start)


def _refuse_unsplittable(each: Declaration, shape: tuple[int, ...], priors: Priors) -> None:
    refuse_use_in_declarations(each, priors.flow.parameters.values())
    if np.prod(shape) > _MOST_ELEMENTS:
        why = f"`{each.name}` has more elements than the limit of {_MOST_ELEMENTS}"
        raise Unbuildable(why, "Declare those that you test by themselves.", each.start)


def _unused(program: Program, coordinate: str) -> str:
    taken = {getattr(each, "name", "") for each in program.syntax.all_statements()}
    name = coordinate.replace(".", "_")
    while name in taken:
        name += "x"
    return name


def _declaration(each: Declaration, at: tuple[int, ...], name: str) -> str:
    def part(limit: Expression) -> str:
        own = at[len(at) - limit.type.rank :]
        return (
            f"({unparse(limit)})[{', '.join(str(x + 1) for x in own)}]" if own else unparse(limit)
        )

    return real_declaration(name, {key: part(limit) for key, limit in each.constraints.items()})


def _stated_of_copies(names: Names, priors: Priors) -> Iterator[Edit]:
    """brms states the prior of `par_b_1` as that of `b[1]`, if another coefficient is constant."""
    for factor in priors.factorisation.having("prior"):
        variate = factor.plain.variate if factor.plain else None
        whole = getattr(tree.split_indices(variate)[0], "variable", None) if variate else None
        if variate and whole and whole.origin == "transformed parameters":
            with suppress(Unbuildable):
                form = names.form(unparse(variate))
                if any(form == Linear.of(x) and "." not in x for x in form.weights):
                    yield Edit(variate.start, variate.end, form.written())


def _element_by_element(
    stated: Stated, name: str, scalars: Mapping[str, str], priors: Priors
) -> list[Edit]:
    """A joint prior, or one whose elements are unknown, stays a density of the whole."""
    density, statement, elements = stated
    factor = next((x for x in priors.factorisation.factors if x.plain == density), None)
    family, indices = density.built_in, density.indices_into(name)
    if not (factor and family) or family.is_joint or indices is None:
        return []
    coordinates = [f"{name}.{each}" for each in elements or ()]
    if not indices and not coordinates and all(x.type.is_scalar for x in density.arguments):
        coordinates = [each for each in scalars if each.startswith(f"{name}.")]
    loop = _loop_over_elements(indices)
    if not coordinates or (loop and not _can_leave(statement, density.arguments)):
        return []
    pieces = []
    for place, coordinate in enumerate(coordinates, 1):
        counter = {loop: coordinate.rpartition(".")[2]} if loop else {}
        arguments = [_argument(each, place, counter) for each in density.arguments]
        pieces.append(restated(density, scalars[coordinate], arguments))
    is_tilde = isinstance(density.node, Tilde)
    if loop:
        around = _loop_around(statement, priors)
        text = " ".join(each if is_tilde else f"target += {each};" for each in pieces)
        before, after = (around.start, around.start), (around.end, around.end)
        return [Edit(*before, f"{{ {text} "), factor.replaced("0.0"), Edit(*after, " }")]
    text = " ".join(pieces) if is_tilde else summed(priors, density, pieces)
    text = f"{{ {text} }}" if is_tilde and statement.guard else text
    return [Edit(density.node.start, density.node.end, text)]


def _loop_over_elements(indices: Sequence[Expression]) -> tree.Variable | None:
    counter = getattr(indices[0], "variable", None) if indices else None
    return counter if counter and counter.origin == "loop" else None


def _can_leave(statement: Statement, arguments: Sequence[Expression]) -> bool:
    """Whether the statement stands directly in its loop, and reads nothing that is set there."""
    guard = statement.guard
    limits = statement.truncation.values() if isinstance(statement, Tilde) else ()
    return (
        bool(guard and guard.kind == "for" and not guard.outer)
        and (isinstance(statement, Tilde) or statement.keyword == "target")
        and all(each.origin != "local" for each in variables_in(*arguments))
        and all(each.origin not in ("local", "loop") for each in variables_in(*limits))
    )


def _loop_around(statement: Statement, priors: Priors) -> Statement:
    loops = (each for each in priors.flow.statements if each.keyword == "for")
    return next(each for each in loops if statement in list(flatten(each.body)))


def _argument(argument: Expression, place: int, counter: Mapping[tree.Variable, str]) -> str:
    text, done = "", argument.start
    for use in (each for each in tree.walk(argument) if isinstance(each, Name)):
        if use.variable in counter and use.variable:
            text += argument.source[done : use.start] + counter[use.variable]
            done = use.end
    text = " ".join((text + argument.source[done : argument.end]).split())
    if argument.type.is_scalar:
        return text
    return f"{text}[{place}]" if isinstance(argument, Name) else f"({text})[{place}]"
