"""The true values of a design analysis: those that `--fix` sets, and those of improper priors."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.bridge import for_draws
from bfcheck.estimators.fitting import FitJob
from bfcheck.estimators.settings import AUDIT_SAMPLER, sampler_settings
from bfcheck.inputs.assignments import OptionValues
from bfcheck.inputs.audit import Candidate
from bfcheck.models.hypothesis import Linear
from bfcheck.models.priors.fixing import given_values
from bfcheck.models.priors.stated import Part, Priors
from bfcheck.models.problem import Problem
from bfcheck.parallel.heartbeat import announce
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.seeds import fit_seed
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.stan.language.coordinates import coordinate_of, element_of, parameter_of, position_of
from bfcheck.stan.language.elements import gathered_scalars
from bfcheck.stan.language.sizes import evaluate
from bfcheck.workflows.naming import parameters_named
from bfcheck.workflows.setting import priors_in

Values = dict[str, float]
_KEPT_DRAWS = 400


class TrueValues(NamedTuple):
    """Both lists are by model, and their values by coordinate."""

    fixed: list[Values]
    held: list[Values]
    """Posterior medians, since nothing can be drawn from an improper prior."""

    def set_in(self, plan: Plan) -> Plan:
        by_model = zip(self.fixed, self.held, strict=True)
        return replace(plan, true_values=tuple(fixed | held for fixed, held in by_model))

    def require_same_shapes(self, plan: Plan, resized: Plan) -> None:
        pairs = zip(priors_in(plan, {}), priors_in(resized, {}), strict=True)
        for (before, after), fixed, held in zip(pairs, self.fixed, self.held, strict=False):
            for name in map(parameter_of, fixed | held):
                if before.shape(name) != after.shape(name):
                    why = f"`{name}` has another size in each design, so its values cannot be kept"
                    fix = "Give it a proper prior, and leave it out of `--fix`."
                    raise InputError(why, before.model.file, fix=fix)


def labelled(plan: Plan, values: Sequence[Values]) -> dict[str, Values]:
    """Returns them under the user's names for the models and the parameters."""
    found: dict[str, Values] = {}
    for model, own in zip(plan.models, values, strict=True):
        for name, value in own.items():
            coordinate = gathered_scalars(model.program.source).get(name, name)
            found.setdefault(model.name, {})[model.program.label(coordinate)] = value
    return found


def true_values(workers: Workers, given: Sequence[OptionValues]) -> TrueValues:
    plan, simulator = workers.plan, workers.plan.audit.spec.simulator
    fixed: list[Values] = [{} for _ in plan.models]
    if given and not plan.stan_models:
        fix = "Have your simulator read the value from the data, and use `--vary`."
        raise InputError("`--fix` needs the models' Stan programs", plan.audit.file, fix=fix)
    priors = priors_in(plan, {})
    for each in given:
        if each.values[1:]:
            fix = "Give one, with a point as the decimal sign. Run the command once for each."
            raise each.error("there are several values", fix)
        for at, parts in parameters_named(each.option, each.name, plan, priors).items():
            for part in parts:
                _require_fixable(priors[at], part, each)
                fixed[at] |= dict.fromkeys(_coordinates(priors[at], part), float(each.values[0]))
    for model, own in zip(plan.models, fixed, strict=True):
        _require_outside_gaps(model, own)
    held: list[Values] = [{} for _ in plan.models]
    if priors and (given or not simulator or simulator.observe):
        held = workers.local.map(_held, enumerate(fixed))
    if any(fixed + held) and plan.estimator.is_trained:
        why = f"`{plan.estimator.method}` would be trained on the fixed true values too"
        raise InputError(why, plan.audit.file, fix="Use `bridge`, or proper priors and no `--fix`.")
    return TrueValues(fixed, held)


def _coordinates(priors: Priors, part: Part) -> Iterator[str]:
    shape = [] if part.element else [size or 0 for size in priors.shape(part.parameter)]
    for position in np.ndindex(*shape):
        yield coordinate_of(part.coordinate, position)


def _require_fixable(priors: Priors, part: Part, given: OptionValues) -> None:
    declaration, value = priors.flow.parameters[part.parameter], given.values[0]
    bounds = {side: evaluate(each, priors.data) for side, each in declaration.bounds.items()}
    opening, fix = f"`--fix {given.name}`: ", "Fix another parameter, or write a simulator."
    if not declaration.is_plain_real:
        why = f"it is declared `{declaration.base}`, whose elements constrain one another"
    elif None in priors.shape(part.parameter):
        why = "its size does not follow from the fixed data"
    elif priors.flow.inputs(*declaration.bounds.values()) & priors.flow.parameters.keys():
        why = "its bounds depend on other parameters"
    elif any(
        limit is not None and (value < limit if side == "lower" else value > limit)
        for side, limit in bounds.items()
    ):
        why, fix = f"{value:g} is outside its bounds", "Give a value that this model allows."
    else:
        return
    raise InputError(opening + why, *priors.model.source.place_at(declaration.start), fix)


def _require_outside_gaps(model: Candidate, fixed: Values) -> None:
    if not model.hypothesis:
        return
    scalars = gathered_scalars(model.program.source)
    values = {scalars.get(name, name): Linear.number(each) for name, each in fixed.items()}
    for pair in model.hypothesis.outsides:
        sides = [each.given(values) for each in pair]
        if not any(each.weights or each.constant >= 0 for each in sides):
            why = f"`--fix` gives a value that the hypothesis `{model.hypothesis.text}` leaves out"
            raise InputError(why, fix="Put a model's name before the parameter's, as in `H1.b=1`.")


def _held(session: Session, task: tuple[int, Values]) -> Values:
    (index, fixed), plan = task, session.plan
    candidate, model = plan.models[index], plan.stan_models[index]
    announce(f"fitting {candidate.name}", candidate.timeout)
    data = candidate.data | (plan.first_data or {})
    filled = model.with_placeholders(data)
    prior = given_values(model.prior().on_quickest_engine(filled), filled, fixed)
    if not (improper := prior.improper_coordinates(filled) if model.parameters else []):
        return {}
    name = element_of(improper[0])
    place = model.source.place_at(
        model.source.syntax.declared("parameters")[parameter_of(improper[0])].start
    )
    opening = f"the prior of `{name}` is improper, so no true value can be drawn from it"
    fix = f"Set one, as in `--fix {name}=1`, or give it a proper prior."
    if filled.keys() != data.keys():
        raise InputError(f"{opening}, and there are no data to estimate one from", *place, fix)
    seed = fit_seed(plan.seed, candidate.name, "pilot")
    problem = Problem(model, data, sampler_settings(candidate, AUDIT_SAMPLER), seed)
    try:
        fit = FitJob(problem, for_draws(model), _KEPT_DRAWS).cached_fit()
    except FitError as error:
        raise InputError(
            f"{opening}, and the fit to your data failed: {error}", *place, fix
        ) from None
    if fit.evidence.diagnostics and fit.evidence.diagnostics.is_unmixed:
        raise InputError(f"{opening}, and your data do not pin it down", *place, fix)
    # An ordered vector is held whole, since part of it would constrain the rest.
    declared = model.source.syntax.declared("parameters")
    for whole in {x for x in map(parameter_of, improper) if not declared[x].is_plain_real}:
        improper += [coordinate_of(whole, x) for x in np.ndindex(fit.draws[whole].shape[1:])]
    return {
        each: _rounded(np.moveaxis(fit.draws[parameter_of(each)], 0, -1)[position_of(each)])
        for each in improper
    }


def _rounded(draws: Floats) -> float:
    """Returns the median, without the digits that the posterior's spread makes meaningless."""
    spread = float(np.subtract(*np.quantile(draws, [0.75, 0.25]))) or 1.0
    return round(float(np.median(draws)), 1 - math.floor(math.log10(spread)))
