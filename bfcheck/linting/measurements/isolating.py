"""Separates a model's prior from its likelihood, so that it can be measured."""

from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.linting.measurements.points import Bind, finite_point
from bfcheck.stan.engines.sampling import BoundModel
from bfcheck.stan.factors.tails import probe_tails
from bfcheck.stan.factors.terms import AmbiguousTerm, Terms
from bfcheck.stan.language.coordinates import parameter_of
from bfcheck.stan.language.expressions import unparse
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Declaration
from bfcheck.stan.rewrites.outcomes import declaration_of
from bfcheck.stan.rewrites.prior import GIVE_PRIOR_ONLY, switched_off


class Isolated(NamedTuple):
    program: Program
    data: Data
    ambiguity: AmbiguousTerm | None = None
    """What may have left some likelihood in the program, or taken some prior out."""


def without_outcome_bounds(bind: Bind, terms: Terms, data: Data) -> tuple[Program, list[str]]:
    """Takes off the bounds, such as `upper=min(rt)`, beyond which the likelihood is zero anyway.

    Also returns the parameters whose bound from the outcome cuts off possible values.
    """
    program, flow = terms.program, terms.flow
    edits, cut = [], []
    in_likelihood = {name for term in terms.having("likelihood") for name in term.inputs}
    starts = [each.start for each in flow.parameters.values()]
    for name, each in flow.parameters.items():
        bounds = {side: unparse(limit) for side, limit in each.bounds.items()}
        sides = [side for side in bounds if flow.inputs(each.bounds[side]) & terms.outcomes]
        if not sides or name not in in_likelihood or starts.count(each.start) > 1:
            continue
        beyond = ({"upper" if side == "lower" else "lower": bounds[side]} for side in sides)
        likelihood = [term.replaced("0.0") for term in terms.having("prior")]
        programs = (program.edited([_declared(each, limits), *likelihood]) for limits in beyond)
        if any(finite_point(bind(one, data)) is not None for one in programs):
            cut.append(name)
        else:
            edits.append(
                _declared(each, {side: bounds[side] for side in bounds if side not in sides})
            )
    return program.edited(edits), cut


def _declared(each: Declaration, bounds: dict[str, str]) -> Edit:
    return Edit(each.start, each.end, declaration_of(each, each.base, each.name, bounds))


def isolated(bind: Bind, terms: Terms, data: Data, prior_only: Data | None) -> Isolated:
    program, prior = terms.program, terms.prior_program()
    ambiguity = next(iter(terms.hidden + terms.ambiguous), None)
    if prior_only is None:
        if ambiguity and not terms.hidden:
            ambiguity = ambiguity._replace(why=f"{ambiguity.why}. {GIVE_PRIOR_ONLY.rstrip('.')}")
        return Isolated(prior, data, ambiguity)
    off = switched_off(program, data, prior_only)
    model = bind(program, off)
    point = finite_point(model)
    if terms.hidden or point is None or _loses_a_prior(terms, set(prior_only), model, point):
        return Isolated(prior, data, ambiguity)
    value, switched_on = model.log_density(point[None]), bind(program, data)
    if len(switched_on.coordinates()) != point.size:
        # `{N: 0}` also takes away each observation's own parameters, whose priors count too.
        return Isolated(prior, data, ambiguity)
    place = next(map(terms.place, terms.having("likelihood")), program.place_of_line(1))
    why = None
    if switched_on.log_density(point[None]) == value:
        why = "`prior_only` does not change its density"
    elif not np.allclose(bind(prior, off).log_density(point[None]), value):
        why = "`prior_only` leaves part of the likelihood on"
    return Isolated(program, off, AmbiguousTerm(place, why)) if why else Isolated(prior, off)


def _loses_a_prior(terms: Terms, switches: set[str], model: BoundModel, point: Floats) -> bool:
    """Whether `prior_only` takes a prior with it, as it does that of a missing value in brms."""
    flow = terms.flow
    flat = probe_tails(terms, model.coordinates(), model.log_density, point).improper
    return any(
        term.role == "unknown" or flow.inputs(*flow.conditions(term.statement)) & switches
        for term in terms.all
        if term.variates & set(map(parameter_of, flat))
    )
