"""Derives every model's likelihood, over the same outcomes."""

from dataclasses import replace

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError, suggest
from bfcheck.inputs.audit import is_same
from bfcheck.models.derived.derivation import Derivation
from bfcheck.models.derived.likelihood import (
    DerivedLikelihood,
    Underivable,
    derive_likelihood,
    refusal,
)
from bfcheck.models.derived.reading import Obstacle
from bfcheck.models.stan import StanModel
from bfcheck.parallel.heartbeat import announce
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.stan.brms.default_priors import below_any_minimum
from bfcheck.stan.language.data import GIVE_OBSERVED
from bfcheck.stan.language.expressions import Expression
from bfcheck.stan.language.flow import Flow
from bfcheck.stan.language.syntax import Declaration
from bfcheck.stan.rewrites.outcomes import without_bounds


class BeyondTheLikelihood(Underivable):
    """The obstacle lies in the priors or the data, so an `observe` hook would not get round it."""


def derive_likelihoods(workers: Workers, outcomes: frozenset[str] | None = None) -> Derivation:
    plan, indices = workers.plan, range(len(workers.plan.models))
    outcomes = outcomes or _named_outcomes(plan)
    found = workers.map(_derive, indices, outcomes)
    # A choice may show to be an outcome in only one model.
    outcomes = frozenset().union(*(each.reading.outcomes for each in found))
    for at in indices:
        _refuse_other_outcomes(plan, found, at)
        if found[at].reading.outcomes != outcomes:
            found[at] = workers.call(_derive, outcomes, at)
    _refuse_other_spaces(found)
    data = [_with_placeholders(plan, at) for at in indices]
    for candidate, likelihood, own in zip(plan.models, found, data, strict=True):
        _refuse_missing_data(likelihood, candidate.data, own)
    for name in sorted(outcomes):
        if not all(is_same(each[name], data[0][name]) for each in data):
            why = f"the models have different values of the outcome `{name}`"
            # Lint, which goes on from `Underivable`, can say which rows brms dropped.
            kind = (
                BeyondTheLikelihood if all(each.brms for each in plan.stan_models) else InputError
            )
            raise kind(why, plan.audit.file, fix="Give them the same observations.")
    return Derivation(tuple(found), tuple(data), not outcomes <= plan.models[0].data.keys())


def _named_outcomes(plan: Plan) -> frozenset[str] | None:
    for model in plan.stan_models:
        for name in plan.audit.spec.outcome or ():
            if name not in model.data_names:
                why = f"the outcome `{name}` is not among the data of this program"
                fix = suggest(name, model.data_names) or "Name the data to simulate."
                raise InputError(why, model.file, fix=fix)
    return frozenset(plan.audit.spec.outcome or ()) or None


def _with_placeholders(plan: Plan, index: int) -> Data:
    model, given = plan.stan_models[index], plan.models[index].data
    sizes = model.factorisation.flow.sizes()
    # Without an audit file, a variable that is missing is likelier a slip than left to simulate.
    is_filled = not plan.audit.options.programs and sizes <= given.keys()
    return model.conform(model.with_placeholders(given) if is_filled else given, GIVE_OBSERVED)


def _derive(session: Session, outcomes: frozenset[str] | None, index: int) -> DerivedLikelihood:
    plan = session.plan
    announce(f"deriving the simulator of {plan.names[index]}", plan.timeout)
    model, data = plan.stan_models[index], _with_placeholders(plan, index)
    plan.fitted[index].program.bind(data, 1)  # The engine's own refusal is the one to show.
    found = derive_likelihood(model, data, outcomes)
    for factor in found.reading.factorisation.prior_factors:
        if used := factor.inputs & found.reading.outcomes:
            why = f"this term depends on `{min(used)}`, which would have to be drawn before it"
            raise refusal(Obstacle(why, factor.place))
    return found


def _refuse_other_outcomes(plan: Plan, found: list[DerivedLikelihood], index: int) -> None:
    reading = found[index].reading
    read = reading.outcomes.union(*(factor.inputs for factor in reading.likelihood_factors))
    for name, other in zip(plan.names, found, strict=True):
        if lacking := other.reading.outcomes - read:
            why = f"{plan.names[index]} does not describe `{min(lacking)}`, as {name} does"
            raise refusal(reading.obstacle(why))


def _refuse_other_spaces(found: list[DerivedLikelihood]) -> None:
    readings = [each.reading for each in found]
    angular = [each for each in readings if any(x.is_circular for x in each.families)]
    if len({each.limits for each in angular}) > 1:
        raise refusal(
            angular[0].obstacle("the range of the angles is not clear. Declare its bounds")
        )
    if len({each.complements for each in readings}) > 1:
        why = "only some of the models compute the number of trials from the outcome"
        raise refusal(max(readings, key=lambda each: each.complements).obstacle(why))


def _refuse_missing_data(likelihood: DerivedLikelihood, given: Data, filled: Data) -> None:
    """Only an outcome may be left out, and only if none of its values or totals is kept."""
    program, outcomes = likelihood.reading.source, likelihood.reading.outcomes
    for name in (each for each in filled if each not in given):
        if name not in outcomes or likelihood.keeps_part_of(name):
            place = program.place_at(program.syntax.declared("data")[name].start)
            raise InputError(
                f"`{name}` is declared here but is not in the data", *place, GIVE_OBSERVED
            )


def with_room_for_simulations(plan: Plan, derivation: Derivation) -> Plan:
    """Takes off the bounds that only check the user's own data."""
    outcomes = set(derivation.outcomes)
    sizes = derivation.censored.blocks.sizes if derivation.censored else []
    are_checks = not derivation.has_placeholders and all(
        each.reading.ignores_bounds for each in derivation.likelihoods
    )

    def opened(model: StanModel) -> StanModel:
        source = below_any_minimum(model.source) if model.brms else model.source
        flow = Flow(source.syntax)

        def is_removed(each: Declaration, limit: Expression) -> bool:
            if each.name in outcomes:
                return are_checks
            return each.name in sizes or bool(flow.inputs(limit) & outcomes)

        return model.rewritten(without_bounds(source, "data", is_removed))

    models = (replace(x, stan=x.stan and opened(x.stan)) for x in plan.models)
    return replace(plan, models=tuple(models))
