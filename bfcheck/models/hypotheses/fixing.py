"""Takes the prior of a scalar parameter out, for a model in which it has one value."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from bfcheck.base.arrays import Data
from bfcheck.models.hypotheses.marginal_prior import TARGET_ERROR, Improper, MarginalPrior
from bfcheck.models.hypothesis import BY_HAND, Unbuildable
from bfcheck.models.priors.bounds import normaliser_of, sides_cut
from bfcheck.models.stan import StanModel
from bfcheck.stan.factors.densities import Density
from bfcheck.stan.factors.factor import Factor
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression, unparse
from bfcheck.stan.language.program import Edit
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.language.syntax import Declaration, Tilde
from bfcheck.stan.rewrites.editing import appended
from bfcheck.stan.tracing.execution import Rejected
from bfcheck.stan.tracing.graph import Untraceable

_ZERO_WITH_FIRST = ("sqrt", "square", "rep_vector", "/", "./", "^", "'")


class Fixed(NamedTuple):
    name: str
    label: str
    value: float


def spent_normalisers(factorisation: Factorisation, fixed: Collection[str]) -> list[Factor]:
    """Returns the terms of CDFs that normalise only the priors of these parameters."""
    stated = [x for each in factorisation.factors for x in each.densities if not x.is_cumulative]
    staying = {x.signature for x in stated if unparse(x.variate) not in fixed}
    going = {each.signature for each in stated} - staying
    return [
        each
        for each in factorisation.having("prior")
        if each.densities and all(x.is_cumulative and x.signature in going for x in each.densities)
    ]


def without_prior(
    model: StanModel, data: Data, fixed: Fixed, spent: Sequence[Factor]
) -> list[Edit]:
    """Puts the prior's integral in its place, unless its normaliser is among the `spent` ones.

    That cancels its constant, however it is written.
    """
    try:
        return _integrated(model.factorisation, data, fixed, spent)
    except Unbuildable:
        if (
            spent
            or (constant := _cancelling_constant(model, data, fixed.name, fixed.value)) is None
        ):
            raise
        return [_added(model.factorisation, f"{constant:.6f}")]


def _added(factorisation: Factorisation, term: str) -> Edit:
    return appended(factorisation.program, "model", f" target += {term}; ")


def _integrated(
    factorisation: Factorisation, data: Data, fixed: Fixed, spent: Sequence[Factor]
) -> list[Edit]:
    name, label, _ = fixed
    declaration, own = factorisation.flow.parameters[name], _own_factors(factorisation, name, label)
    if not own:
        lower, upper = (unparse(declaration.bounds[side]) for side in ("lower", "upper"))
        return [_added(factorisation, f"log({upper} - ({lower}))")]
    normalised = {density.signature for each in spent for density in each.densities}
    masses = {
        x: None
        if x.densities[0].signature in normalised
        else _log_mass(x, declaration, data, label)
        for x in own
    }
    common, *others = set(masses.values())
    # Under a condition on the data, lint could take a constant for a part of the likelihood.
    if (
        common
        and not others
        and any(x.statement.guard and x.statement.guard.kind == "else" for x in own)
    ):
        return [*map(removed, own), _added(factorisation, common)]
    return [factor.replaced(mass) if mass else removed(factor) for factor, mass in masses.items()]


def _log_mass(factor: Factor, declaration: Declaration, data: Data, label: str) -> str | None:
    """Returns None if it is 0."""
    assert factor.plain
    is_normalised = isinstance(factor.node, Tilde) and factor.node.truncation
    if is_normalised or not sides_cut(declaration, factor.plain, data):
        return None
    if factor.plain.built_in and (term := normaliser_of(declaration, factor.plain, data)):
        return term[1:] if term.startswith("-") else f"-{term}"
    why = f"the bounds of `{label}` cut off an unknown share of its prior"
    raise Unbuildable(why, BY_HAND, factor.node.start)


def _cancelling_constant(model: StanModel, data: Data, name: str, value: float) -> float | None:
    """A prior that reads no other parameter becomes a number, and so may stay as it is."""
    with suppress(Untraceable, Rejected, Improper):
        if not (prior := MarginalPrior(model, data, [name])).others:
            mass, density = prior.mass(), prior.log_density_at({name: value})
            if mass.error <= TARGET_ERROR and math.isfinite(mass.log - density):
                return mass.log - density
    return None


def removed(factor: Factor) -> Edit:
    if isinstance(factor.node, Tilde):
        return Edit(factor.node.start, factor.node.end, "{ }" if factor.statement.guard else "")
    return factor.replaced("0.0")


def _own_factors(factorisation: Factorisation, name: str, label: str) -> list[Factor]:
    found = []
    for each in factorisation.having("prior", "unknown"):
        if each.plain and unparse(each.plain.variate) == name:
            found.append(each)
        elif name in each.variates or (name in each.inputs and not each.densities):
            text = unparse(each.node).removesuffix(";")
            why = f"the prior of `{label}` cannot be taken out of `{text}`"
            fix = f"Give it a prior of its own, as one of Stan's distributions. Or: {BY_HAND}"
            raise Unbuildable(why, fix, each.node.start)
    return found


def collapsed_effects(
    factorisation: Factorisation, zeros: Collection[str]
) -> Iterator[tuple[Declaration, str, Edit]]:
    """Yields each parameter whose prior has no spread left, with its value and the prior's removal.

    `zeros` are the parameters that are 0.
    """
    for factor in factorisation.factors:
        scales = (x for each in factor.densities for x in each.scales)
        if any(_is_zero(each, zeros, factorisation) for each in scales):
            effect = _effect_of(factor, factorisation)
            assert factor.plain
            yield effect, _at_centre(effect, factor.plain), removed(factor)


def _effect_of(factor: Factor, factorisation: Factorisation) -> Declaration:
    text = unparse(factor.node).removesuffix(";")
    if factor.role == "likelihood":
        raise Unbuildable(f"it leaves `{text}` with no spread", None, factor.node.start)
    density = factor.plain
    if density and density.centre:
        whole, indices = tree.split_indices(density.variate)
        effect = factorisation.flow.parameters.get(unparse(whole))
        origins = {each.origin for each in tree.variables_in(density.centre)}
        if (
            effect
            and len(factorisation.priors[effect.name]) == 1
            and len(effect.dims) <= 1
            and effect.is_plain_real
            and not effect.bounds
            and origins <= {"data", "transformed data", "parameters"}
            and (density.centre.type.is_scalar or not (indices or effect.array_dims))
        ):
            return effect
    fix = "Write these effects in non-centred form, as their mean plus the SD times standard ones."
    raise Unbuildable(f"it leaves `{text}` with no spread", fix, factor.node.start)


def _at_centre(effect: Declaration, density: Density) -> str:
    assert density.centre
    centre = unparse(density.centre)
    if not effect.dims:
        return centre
    if not density.centre.type.is_scalar:
        return f"to_{effect.base}({centre})"
    kind = "array" if effect.array_dims else effect.base
    return f"rep_{kind}(1.0 * ({centre}), {effect.sizes[0]})"


def _is_zero(node: Expression, zeros: Collection[str], factorisation: Factorisation) -> bool:
    def is_zero(part: Expression) -> bool:
        return _is_zero(part, zeros, factorisation)

    match node:
        case tree.Name(name, variable=tree.Variable(origin="parameters")):
            return name in zeros
        case tree.Name(variable=tree.Variable() as variable):
            values = factorisation.flow.values[variable]
            is_set_once = len(values) == 1 and variable not in tree.variables_in(*values)
            return is_set_once and is_zero(values[0])
        case tree.Index(_, (tree.Name(variable=tree.Variable(value=Expression() as whole)), index)):
            items = (whole.operands[0] if whole.label == "'" else whole).operands
            at = evaluate(index, {})
            return is_zero(items[int(at) - 1] if at and at <= len(items) else whole)
        case tree.Operation("*" | ".*", operands):
            return any(map(is_zero, operands))
        case tree.Operation(label, operands) | tree.Call(label, operands):
            return label in _ZERO_WITH_FIRST and is_zero(operands[0])
        case tree.Collection(_, operands):
            return all(map(is_zero, operands))
    return False
