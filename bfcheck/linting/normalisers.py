"""Finds the priors that seem to lack a normalising constant, and the statement that adds it.

This only points at a line. Whether a constant is missing is measured.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from bfcheck.base.text import listed
from bfcheck.linting.linted_model import LintedModel
from bfcheck.linting.misshapen import ShapeFault, shape_faults
from bfcheck.models.priors.bounds import is_centred, is_halved, normaliser_of, uses_container
from bfcheck.stan.brms.code import is_normalised
from bfcheck.stan.factors.densities import Density
from bfcheck.stan.factors.factor import Factor
from bfcheck.stan.factors.support import unbounded_scales
from bfcheck.stan.language.expressions import Expression, unparse, variables_in
from bfcheck.stan.language.program import Place
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.language.syntax import Declaration, Tilde
from bfcheck.stan.rewrites.editing import bounded_at_zero

_UNIFORM_PRIORS = {
    "simplex": "dirichlet_lpdf({name} | rep_vector(1, {size}))",
    "corr_matrix": "lkj_corr_lpdf({name} | 1)",
    "cholesky_factor_corr": "lkj_corr_cholesky_lpdf({name} | 1)",
    "unit_vector": "lgamma({size} / 2.0) - log(2) - {size} / 2.0 * log(pi())",
}


class MissingNormaliser(NamedTuple):
    """A parameter whose prior seems to lack a constant, and the statement that would add it."""

    name: str
    place: Place
    problem: str
    statement: str
    where: str = ""
    is_constant: bool = True
    """If it is not, then it depends on other parameters, and would change the model."""

    @property
    def advice(self) -> str:
        opening = f"On line {self.place.line}, {self.problem}"
        if self.is_constant:
            return f"{opening}: add `{self.statement}`{self.where}."
        return (
            f"{opening}. Truncating it afresh at each value of the other parameters, as `T[, ]` "
            "does, would be another model."
        )


def advice_for(
    model: LintedModel, baseline: LintedModel | None, mass: float, error: float
) -> tuple[Place, str]:
    """Returns where a prior with this log mass is at fault, and a fix that keeps its shape."""
    if faults := own_shape_faults(model, baseline):
        return faults[0].place, " ".join(each.advice for each in faults[:4])
    if model.brms and not is_normalised(model.program):
        return model.model_block, "brms left the constants out. Give `brm` `normalize = TRUE`."
    missing = missing_normalisers(model)
    shared = {each.name for each in missing_normalisers(baseline)} if baseline else set()
    missing = [each for each in missing if each.name not in shared] or missing
    fixes = " ".join(each.advice for each in missing[:4])
    if missing and all(each.is_constant for each in missing) and not model.prior.refused:
        return missing[0].place, fixes
    constant = (
        f"To renormalise the prior as it is written, add `target += {_constant(-mass, error)};`."
    )
    if share := model.prior.refused:
        cause = (
            f"At {share:.0%} of it, a density of the outcome gets an argument that it does not "
            "allow, and Stan cuts that part off."
        )
        return model.likelihood_place, f"{cause} {constant}"
    if missing:
        return missing[0].place, f"{constant} {fixes}"
    priors = sorted(model.factorisation.having("prior"), key=lambda factor: bool(factor.variates))
    places = [factor.place for factor in priors] or [model.model_block]
    lines = listed(sorted({each.line for each in places}))
    check = f"Check the constants, bounds and Jacobians of the priors, on line {lines}."
    return places[0], f"{check} {constant}"


def own_shape_faults(model: LintedModel, baseline: LintedModel | None) -> list[ShapeFault]:
    """Returns those that the baseline does not have too, on whichever line."""
    shared = {each.problem for each in shape_faults(baseline.factorisation)} if baseline else set()
    return [each for each in shape_faults(model.factorisation) if each.problem not in shared]


def _constant(value: float, error: float) -> str:
    """Writes a measured constant as the log of a small whole number, if it is one."""
    whole = round(math.exp(min(abs(value), 10)))
    is_whole = 1 < whole <= 24 and abs(abs(value) - math.log(whole)) < min(3 * error, 0.02)
    sign = "-" if value < 0 else ""
    return f"{sign}log({whole})" if is_whole else f"{value:.3f}"


def missing_normalisers(model: LintedModel) -> list[MissingNormaliser]:
    priors = model.factorisation.having("prior")
    missing: list[MissingNormaliser] = []
    scales = set(unbounded_scales(model.factorisation)) - model.prior.idle_scales
    bounded = bounded_at_zero(model.program, scales)
    for name, declaration in bounded.syntax.declared("parameters").items():
        own = [
            (factor, factor.plain)
            for factor in priors
            if factor.plain and factor.variates == {name}
        ]
        unknown = model.factorisation.having("unknown")
        stating = (
            factor for factor in priors + unknown if name in factor.variates or not factor.variates
        )
        if not any(name in factor.inputs for factor in stating):
            missing += _implicitly_uniform(model, declaration)
        elif declaration.base.endswith("ordered"):
            if own and not _has_constant_beside(model, *own[-1]):
                missing += _unordered(model, declaration, [density for _, density in own])
        else:
            for factor, density in own:
                if not _has_constant_beside(model, factor, density):
                    missing += _cut_off(model, declaration, factor, density)
    return missing


def _unordered(
    model: LintedModel, declaration: Declaration, densities: list[Density]
) -> Iterator[MissingNormaliser]:
    """Yields the missing K! of an ordered vector, if all its elements have the same prior."""
    density, name, size = densities[0], declaration.name, unparse(declaration.base_dims[0])
    if len({each.signature for each in densities}) > 1 or uses_container(*density.arguments):
        return
    constant = f"lgamma({size} + 1)"
    is_positive = density.built_in and density.built_in.is_positive
    if declaration.base == "positive_ordered" and not is_positive:
        if not is_centred(density, model.data):
            return
        constant += f" + {size} * log(2)"
    for dim in declaration.array_dims:
        constant = f"({unparse(dim)}) * ({constant})"
    problem = f"`{name}` is ordered, so its prior covers only one of its orders"
    place = model.program.place_at(density.node.start)
    yield MissingNormaliser(name, place, problem, f"target += {constant};")


def _cut_off(
    model: LintedModel, declaration: Declaration, factor: Factor, density: Density
) -> Iterator[MissingNormaliser]:
    name = declaration.name
    is_own = density.indices_into(name) is not None
    if is_own and (normaliser := normaliser_of(declaration, density, model.data)):
        cause = (
            "its bounds"
            if model.factorisation.flow.parameters[name].bounds
            else "its use as a scale"
        )
        problem = (
            f"the {density.family} prior of `{name}` is cut off by {cause} and not renormalised"
        )
        place = model.program.place_at(density.node.start)
        where = " beside it, inside the same loop or `if`" if factor.statement.guard else ""
        is_constant = is_halved(declaration, density, model.data) or _is_fixed(
            model, *density.arguments, *declaration.bounds.values()
        )
        yield MissingNormaliser(
            name, place, problem, f"target += {normaliser};", where, is_constant
        )


def _is_fixed(model: LintedModel, *expressions: Expression) -> bool:
    derived = model.program.syntax.declared("transformed parameters")
    names = {each.name for each in variables_in(*expressions)}
    flow = model.factorisation.flow
    return not (names | flow.inputs(*expressions)) & (flow.parameters.keys() | derived.keys())


def _implicitly_uniform(
    model: LintedModel, declaration: Declaration
) -> Iterator[MissingNormaliser]:
    name, bounds = declaration.name, declaration.bounds
    density = None
    lower, upper = (evaluate(bounds.get(side), model.data) for side in ("lower", "upper"))
    if len(bounds) == 2 and (lower is None or upper is None or upper - lower != 1):
        density = f"uniform_lpdf({name} | {unparse(bounds['lower'])}, {unparse(bounds['upper'])})"
    elif declaration.base in _UNIFORM_PRIORS:
        density = _UNIFORM_PRIORS[declaration.base].format(
            name=name, size=unparse(declaration.base_dims[0])
        )
    if density:
        problem = (
            f"`{name}` has no prior statement, and its implicit uniform prior does not integrate "
            "to 1"
        )
        if declaration.base == "unit_vector":
            problem = f"the unit vector {problem}"
            density = (
                " * ".join(f"({each})" for each in (*map(unparse, declaration.array_dims), density))
                if declaration.array_dims
                else density
            )
        is_constant = _is_fixed(model, *bounds.values())
        place = model.declaration_of(name)
        yield MissingNormaliser(name, place, problem, f"target += {density};", "", is_constant)


def _has_constant_beside(model: LintedModel, factor: Factor, density: Density) -> bool:
    statement, everything = factor.statement, model.factorisation.factors
    if isinstance(statement, Tilde) and statement.truncation:
        return True
    if any(
        other.is_cumulative and other.signature == density.signature
        for each in everything
        if each.statement is factor.statement
        for other in each.densities
    ):
        return True
    following = dict(pairwise(everything)).get(factor)
    return following is not None and following.role == "prior" and not following.variates
