"""Multiplies the scale of a prior by a factor, which the program then reads from its data."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from bfcheck.models.priors.bounds import normaliser_of, sides_cut
from bfcheck.models.priors.stated import Part, Priors, Stated
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.densities import Density
from bfcheck.stan.factors.factor import SCALE_FACTOR
from bfcheck.stan.factors.support import restricted_parameters, unbounded_scales
from bfcheck.stan.families.table import FAMILIES
from bfcheck.stan.language.expressions import structure, unparse
from bfcheck.stan.language.program import Edit
from bfcheck.stan.language.syntax import Tilde
from bfcheck.stan.rewrites.editing import with_data

_SCALED = {1: "{f} * {x}", -1: "{x} / {f}", 2: "{f} * {f} * {x}", -2: "{x} / ({f} * {f})"}


Mass = Literal["kept", "measure", "lost"]
"""What rescaling does to a prior's integral: it stays, it may change by a constant that can be
measured, or it changes with other parameters, so that no constant mends it."""


class Rescaled(NamedTuple):
    model: StanModel
    mass: Mass


def why_unscalable(priors: Priors, parts: Sequence[Part]) -> str | None:
    """Completes "its prior …" if these parts, which are of one parameter, cannot be rescaled."""
    for part in parts:
        if not priors.on(part):
            return f"is not one of Stan's distributions ({priors.written(part)})"
        for density, statement, elements in priors.on(part):
            if statement.function:
                return "is stated inside a function"
            has_scale = density.scales or density.family == "std_normal"
            if not has_scale or priors.flow.syntax.definitions(density.node):
                return f"is {density.family}, which has no scale that bfcheck knows"
            is_whole = _covers(priors, parts, elements)
            indices = density.indices_into(part.parameter)
            is_single = indices and density.variate.type.is_scalar
            if not (is_whole or is_single or (elements and not _is_joint(density))):
                return f"is a joint one with the rest of `{part.parameter}`"
    return None


def _is_joint(density: Density) -> bool:
    return FAMILIES[density.family].is_joint


def _covers(priors: Priors, parts: Sequence[Part], elements: list[int] | None) -> bool:
    """Whether the parts hold these elements, or the whole parameter if those are unknown."""
    chosen = {each.element for each in parts}
    whole = range(1, (priors.length(parts[0].parameter) or 0) + 1)
    return None in chosen or chosen.issuperset(elements or whole)


def _stated(priors: Priors, parts: Sequence[Part]) -> list[Stated]:
    return list({x.density.node: x for part in parts for x in priors.on(part)}.values())


def rescaled(priors: Priors, parts: Sequence[Part]) -> Rescaled:
    """A prior that its bounds cut off keeps the mass that it had, whatever normalised it."""
    source = priors.model.source.edited(_separated(priors, parts))
    priors = Priors(priors.model.rewritten(source), priors.data)
    edits, uncorrected = [], []
    for stated in _stated(priors, parts):
        density, factor = stated.density, SCALE_FACTOR
        if not _covers(priors, parts, stated.elements):
            index = unparse(*density.indices_into(parts[0].parameter) or ())
            factor = f"({' || '.join(f'({index}) == {x.element}' for x in parts)} ? {factor} : 1.0)"
        arguments = list(_scaled_arguments(density, factor))
        correction = _correction(priors, parts[0].parameter, density, ", ".join(arguments))
        text = restated(density, unparse(density.variate), arguments)
        if correction and isinstance(density.node, Tilde):
            text = f"{{ {text} target += {correction}; }}"
        elif correction:
            text = summed(priors, density, [text, correction])
        elif correction is None:
            uncorrected.append(density)
        edits.append(Edit(density.node.start, density.node.end, text))
    program = with_data(source.edited(edits), f"real<lower=0> {SCALE_FACTOR};")
    return Rescaled(priors.model.rewritten(program), _mass(priors, parts, uncorrected))


def _separated(priors: Priors, parts: Sequence[Part]) -> Iterator[Edit]:
    """Gives the chosen elements statements of their own, and `std_normal` its arguments."""
    chosen = {each.element for each in parts}
    for density, _, elements in _stated(priors, parts):
        arguments = [(unparse(each), each.type.is_scalar) for each in density.arguments]
        if density.family == "std_normal":
            density, arguments = density._replace(family="normal"), [("0", True), ("1", True)]
        pieces = [restated(density, unparse(density.variate), [text for text, _ in arguments])]
        if elements and not density.variate.type.is_scalar and not _covers(priors, parts, elements):
            places = list(enumerate(elements, 1))
            groups = [[each] for each in places if each[1] in chosen]
            pieces = []
            for group in [*groups, [each for each in places if each[1] not in chosen]]:
                positions, own = map(_index, zip(*group, strict=True))
                given = [x if is_scalar else f"({x})[{positions}]" for x, is_scalar in arguments]
                pieces.append(restated(density, f"{parts[0].parameter}[{own}]", given))
        text = pieces[0]
        if pieces[1:] and isinstance(density.node, Tilde):
            text = f"{{ {' '.join(pieces)} }}"
        elif pieces[1:]:
            text = summed(priors, density, pieces)
        yield Edit(density.node.start, density.node.end, text)


def _index(numbers: Sequence[int]) -> str:
    return f"{{{', '.join(map(str, numbers))}}}" if numbers[1:] else str(numbers[0])


def restated(density: Density, variate: str, arguments: Sequence[str]) -> str:
    node, given = density.node, ", ".join(arguments)
    if not isinstance(node, Tilde):
        return f"{density.family}_{density.suffix}({variate} | {given})"
    limits = (node.truncation.get(side) for side in ("lower", "upper"))
    truncation = f" T[{', '.join(unparse(each) if each else '' for each in limits)}]"
    return f"{variate} ~ {density.family}({given}){truncation if node.truncation else ''};"


def _scaled_arguments(density: Density, factor: str) -> Iterator[str]:
    for at, each in enumerate(density.arguments):
        text = unparse(each)
        if power := FAMILIES[density.family].scale.get(at):
            # Stan does no arithmetic on arrays.
            text = f"to_vector({text})" if each.type.array_rank else text
            text = _SCALED[power].format(f=factor, x=f"({text})" if each.operands else text)
        yield text


def summed(priors: Priors, density: Density, pieces: Sequence[str]) -> str:
    """Returns what takes the density's place. Without brackets, lint can tell the pieces apart."""
    is_summand = any(
        factor.plain and factor.plain.node is density.node
        for factor in priors.factorisation.factors
    )
    return " + ".join(pieces) if is_summand else f"({' + '.join(pieces)})"


def _correction(priors: Priors, parameter: str, density: Density, arguments: str) -> str | None:
    """Returns what to add so that the mass within the bounds stays, or None if that is unknown."""
    declaration, flow = priors.flow.parameters[parameter], priors.flow
    sides = sides_cut(declaration, density, priors.data)
    limits = [declaration.bounds[side] for side in sides]
    if density.indices_into(parameter) is None:
        return None
    if isinstance(density.node, Tilde) and (truncation := density.node.truncation):
        is_same = [structure(truncation[x]) if x in truncation else None for x in sides]
        return "" if is_same == list(map(structure, limits)) else None
    if not sides:
        return ""
    if _is_joint(density) or not all(each.type.is_scalar for each in limits):
        return None
    old, new = (normaliser_of(declaration, density, priors.data, x) for x in (None, arguments))
    if old == new:
        return "" if old else None
    factorisation = priors.factorisation
    mixtures = [x for x in factorisation.factors if density in x.densities and x.is_mixture]
    if not all(any(each.is_cumulative for each in x.densities) for x in mixtures):
        return None  # It is cut off as a whole, and its weights must stay.
    # A normaliser that varies with other parameters would change a prior that has none.
    is_constant = not flow.inputs(*density.arguments, *limits) & flow.parameters.keys()
    is_wanted = is_constant or _has_varying_normaliser(priors, parameter, density)
    return f"({new}) - ({old})" if is_wanted else None


def _has_varying_normaliser(priors: Priors, parameter: str, density: Density) -> bool:
    """Whether the prior has a further term in the parameters that this density depends on."""
    flow = priors.flow
    limits = flow.parameters[parameter].bounds.values()
    others = flow.inputs(*density.arguments, *limits) & flow.parameters.keys()
    return any(
        factor.inputs & others
        and (not factor.variates or any(x.is_cumulative for x in factor.densities))
        for factor in priors.factorisation.factors
        if factor.role != "likelihood"
    )


def _mass(priors: Priors, parts: Sequence[Part], uncorrected: list[Density]) -> Mass:
    name, flow = parts[0].parameter, priors.flow
    declaration, densities = flow.parameters[name], [x.density for x in _stated(priors, parts)]
    is_restricted = not declaration.is_plain_real or name in restricted_parameters(flow)
    cut = densities if is_restricted else uncorrected if declaration.bounds else []
    if any(_has_varying_normaliser(priors, name, each) for each in cut):
        return "lost"
    others = (
        x for x in priors.factorisation.factors if x.role != "likelihood" and name in x.inputs
    )
    is_plain = all(factor.plain for factor in others) and all(len(priors.on(x)) == 1 for x in parts)
    is_cut = is_restricted or uncorrected or name in unbounded_scales(priors.factorisation)
    return "kept" if is_plain and not is_cut else "measure"
