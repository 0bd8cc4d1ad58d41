"""Tests by measurement what the source, or the user's `prior_only`, says that the prior is."""

from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.linting.measurements.points import Bind, finite_point
from bfcheck.linting.outcome_summaries import outcome_summaries
from bfcheck.models.stan import GIVE_PRIOR_ONLY, StanModel
from bfcheck.stan.engines.sampling import BoundModel
from bfcheck.stan.factors.factor import Doubt
from bfcheck.stan.factors.factorisation import Factorisation
from bfcheck.stan.factors.support import unbounded_scales
from bfcheck.stan.factors.tails import probe_tails
from bfcheck.stan.language.coordinates import parameter_of
from bfcheck.stan.language.expressions import unparse
from bfcheck.stan.language.program import Edit, Program
from bfcheck.stan.language.syntax import Declaration
from bfcheck.stan.rewrites.editing import bounded_at_zero
from bfcheck.stan.rewrites.outcomes import declaration_of

_OTHER_SIDE = {"lower": "upper", "upper": "lower"}


class Isolated(NamedTuple):
    program: Program
    data: Data
    doubt: Doubt | None = None
    """What may have left some likelihood in the program, or taken some prior out."""


def without_outcome_bounds(
    bind: Bind, factorisation: Factorisation, data: Data
) -> tuple[Factorisation, list[str]]:
    """Takes off the bounds, such as `upper=min(rt)`, beyond which the likelihood is zero anyway.

    Also returns the parameters whose bound from the outcome cuts off possible values.
    """
    program, flow = factorisation.program, factorisation.flow
    edits, cut = [], []
    in_likelihood = {name for each in factorisation.having("likelihood") for name in each.inputs}
    without_prior = [each.replaced("0.0") for each in factorisation.having("prior")]
    summaries = outcome_summaries(flow, factorisation.outcomes, data)
    from_outcome = factorisation.outcomes | {x for x, each in summaries.items() if each.is_certain}
    starts = [each.start for each in flow.parameters.values()]
    for name, each in flow.parameters.items():
        bounds = {side: unparse(limit) for side, limit in each.bounds.items()}
        sides = [side for side in bounds if flow.inputs(each.bounds[side]) & from_outcome]
        if not sides or name not in in_likelihood or starts.count(each.start) > 1:
            continue
        beyond = (_declared(each, {_OTHER_SIDE[side]: bounds[side]}) for side in sides)
        programs = (program.edited([one, *without_prior]) for one in beyond)
        if any(finite_point(bind(one, data)) is not None for one in programs):
            cut.append(name)
        else:
            edits.append(_declared(each, {x: bounds[x] for x in bounds if x not in sides}))
    return factorisation.of(program.edited(edits)), cut


def idle_scales(bind: Bind, factorisation: Factorisation, data: Data) -> frozenset[str]:
    """Returns the unbounded scales that can be negative after all, as in a branch not taken."""
    program, suspects = factorisation.program, unbounded_scales(factorisation)
    negative = {name: bounded_at_zero(program, [name], "upper") for name in suspects}
    return frozenset(x for x in suspects if finite_point(bind(negative[x], data)) is not None)


def _declared(each: Declaration, bounds: dict[str, str]) -> Edit:
    return Edit(each.start, each.end, declaration_of(each, each.base, each.name, bounds))


def isolated(bind: Bind, model: StanModel, factorisation: Factorisation, data: Data) -> Isolated:
    """Doubtful factors stay, since what is flat with them is flat for certain."""
    program, hidden = factorisation.program, factorisation.hidden_likelihood
    prior = factorisation.keeping(factorisation.having("prior", "unknown"))
    doubt = next(iter(hidden + factorisation.doubts), None)
    if model.prior_only is None:
        if doubt and not hidden:
            doubt = doubt._replace(why=f"{doubt.why}. {GIVE_PRIOR_ONLY.rstrip('.')}")
        return Isolated(prior, data, doubt)

    off, switches = model.switched_off(data), set(model.prior_only)
    switched_off = bind(program, off)
    point = finite_point(switched_off)
    if hidden or point is None or _loses_a_prior(factorisation, switches, switched_off, point):
        return Isolated(prior, data, doubt)
    value, switched_on = switched_off.log_density(point[None]), bind(program, data)
    if len(switched_on.coordinates()) != point.size:
        # `{N: 0}` also takes away each observation's own parameters, whose priors count too.
        return Isolated(prior, data, doubt)

    places = (each.place for each in factorisation.having("likelihood"))
    place = next(places, program.place_of_line(1))
    if switched_on.log_density(point[None]) == value:
        return Isolated(program, off, Doubt(place, "`prior_only` does not change its density"))
    if not np.allclose(bind(prior, off).log_density(point[None]), value):
        return Isolated(program, off, Doubt(place, "`prior_only` leaves part of the likelihood on"))
    return Isolated(prior, off)


def _loses_a_prior(
    factorisation: Factorisation, switches: set[str], model: BoundModel, point: Floats
) -> bool:
    """Whether `prior_only` takes a prior with it, as it does that of a missing value in brms."""
    flow = factorisation.flow
    flat = probe_tails(factorisation, model.coordinates(), model.log_density, point).improper
    return any(
        each.role == "unknown" or flow.inputs(*flow.conditions(each.statement)) & switches
        for each in factorisation.factors
        if each.variates & set(map(parameter_of, flat))
    )
