"""Takes the prior of a scalar parameter out, for a model in which it has one value."""

from collections.abc import Collection, Iterator

from bfcheck.base.arrays import Data
from bfcheck.models.hypothesis import Unbuildable
from bfcheck.models.priors.bounds import normaliser_of, sides_cut
from bfcheck.stan.factors.densities import Density
from bfcheck.stan.factors.factor import Factor
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.expressions import Expression, unparse
from bfcheck.stan.language.program import Edit
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.language.syntax import Declaration, Tilde
from bfcheck.stan.rewrites.editing import appended

BY_HAND = "Write this model as a program of its own, and give bfcheck both."
_ZERO_WITH_FIRST = ("sqrt", "square", "rep_vector", "/", "./", "^", "'")


def without_prior(
    factorisation: Factorisation, name: str, label: str, data: Data
) -> Iterator[Edit]:
    """Puts the prior's integral in its place, which cancels its constant however it is written."""
    declaration, own = factorisation.flow.parameters[name], _own_factors(factorisation, name, label)
    if not own:
        lower, upper = (unparse(declaration.bounds[side]) for side in ("lower", "upper"))
        yield appended(factorisation.program, "model", f" target += log({upper} - ({lower})); ")
    for factor in own:
        assert factor.plain
        is_normalised = isinstance(factor.node, Tilde) and factor.node.truncation
        if is_normalised or not sides_cut(declaration, factor.plain, data):
            yield _removed(factor)
        elif factor.plain.built_in and (term := normaliser_of(declaration, factor.plain, data)):
            yield factor.replaced(term[1:] if term.startswith("-") else f"-{term}")
        else:
            why = f"the bounds of `{label}` cut off an unknown share of its prior"
            raise Unbuildable(why, BY_HAND, factor.node.start)


def _removed(factor: Factor) -> Edit:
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
            yield effect, _at_centre(effect, factor.plain), _removed(factor)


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
