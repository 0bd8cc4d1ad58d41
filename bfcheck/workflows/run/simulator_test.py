"""Tests what the user's simulator really draws, against the one derived from the programs.

Its `log_density` is usually copied from a program, so it shares any mistake of that program.
"""

from dataclasses import replace
from functools import partial

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError, InputError, reason_for
from bfcheck.models.derived.derivation import Derivation
from bfcheck.simulate.base import Draw
from bfcheck.simulate.derived import DerivedSimulator
from bfcheck.simulate.features import features_of
from bfcheck.simulate.mixture import Mixture
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.seeds import hook_stream
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.verdict.checks.settled import settled_level
from bfcheck.verdict.simulator_draws import Features, Pair, compare_draws
from bfcheck.workflows.audit.preparation import Preparation
from bfcheck.workflows.deriving.likelihoods import derive_likelihoods
from bfcheck.workflows.deriving.parameters import priors_of
from bfcheck.workflows.run.covariates import covariates_follow_outcomes
from bfcheck.workflows.run.normalisation import Constants, SimulatorTest

_BATCH = 50
_MOST_FAILING, _LEAST_KEPT = 0.02, 0.05
_NOT_TESTED = "what the simulator really draws could not be compared with the programs"
_ADVICE = (
    "Look for a parameter that it folds or bounds, and for values or data sets that it trims, "
    "clips or draws again. Write that into the program, with its normaliser, or reject whole data "
    "sets in `accept`."
)


def simulator_test(prepared: Preparation, constants: Constants) -> SimulatorTest:
    """It is made only where a pass could otherwise rest on the simulator's `log_density`."""
    plan, lint = prepared.workers.plan, constants.lint
    has_failed = plan.estimator.uses_densities and lint and lint.errors
    if plan.derivation or has_failed or isinstance(constants.normalisation, str):
        return SimulatorTest()
    workers, level = prepared.workers, settled_level(plan.audit.spec.gate.alpha, len(plan.models))
    try:
        with workers.progress.reminders(lambda: f"{plan.name}: testing the simulator"):
            derivation = _derived(workers, prepared.dry_runs[0].draw.generated)
            found = {
                name: compare_draws(name, partial(_pairs, workers, derivation, at), level)
                for at, name in enumerate(plan.names)
            }
    except (InputError, FitError) as error:
        why = reason_for(error).removeprefix("no simulator can be derived: ")
        return SimulatorTest(obstacle=f"{_NOT_TESTED}: {why}")
    differences = {name: each.difference for name, each in found.items() if each.difference}
    obstacle = next(
        (f"in the simulator's draws from {x}, {y}" for x, y in differences.items()), None
    )
    checks = [each.check for each in found.values()]
    if not all(each.passed for each in checks) and not _is_decisive(workers, derivation):
        return SimulatorTest(obstacle=obstacle)
    causes = [
        f"The simulator of {each.subject} does not draw what its program and its `log_density` "
        f"describe: {differences[each.subject]}. {_ADVICE}"
        for each in checks
        if not each.passed
    ]
    return SimulatorTest(checks, causes, obstacle)


def _is_decisive(workers: Workers, derivation: Derivation) -> bool:
    """Whether a difference is a fault of the audited Bayes factors.

    What a program takes as given may rightly follow the outcomes, as in a staircase or under a
    rule for stopping. Its draws are then unlike the simulator's.
    """
    takes_some_as_given = any(
        each.reading.listed or any(map(each.keeps_part_of, derivation.outcomes))
        for each in derivation.likelihoods
    )
    if takes_some_as_given or not workers.plan.estimator.uses_densities:
        return False
    return not covariates_follow_outcomes(workers, derivation.outcomes)


def _derived(workers: Workers, generated: Data) -> Derivation:
    plan = replace(workers.plan, models=tuple(x.given(generated) for x in workers.plan.models))
    local = Workers(workers.pool.local, plan)
    derivation = derive_likelihoods(local)
    if not generated.keys() >= set(derivation.outcomes):
        raise FitError("it does not generate all that they describe")
    if None in (sources := priors_of(local, derivation)):
        raise FitError("a prior is improper")
    return replace(derivation, sources=tuple(filter(None, sources)))


def _pairs(workers: Workers, derivation: Derivation, model: int, count: int) -> list[Pair]:
    """Draws until `accept` has kept about `count` of the simulator's own."""
    pairs, done, wanted = list[Pair](), 0, count // _BATCH
    while done < wanted:
        batches = workers.map(_batch, range(done, wanted), derivation, model, count)
        pairs, done = [*pairs, *(pair for each in batches for pair in each)], wanted
        if len(pairs) < (1 - _MOST_FAILING) * done * _BATCH:
            raise FitError("too many draws fail")
        kept = sum(each.own is not None for each in pairs)
        if kept < _LEAST_KEPT * len(pairs):
            raise FitError("`accept` keeps too few data sets")
        wanted = round(done * count / kept)
    return pairs


def _batch(
    session: Session, derivation: Derivation, model: int, stage: int, number: int
) -> list[Pair]:
    """Leaves out the pairs in which either draw fails."""
    plan = session.plan
    rng, derived = (
        hook_stream(plan.seed, "draws", model, stage, number),
        DerivedSimulator(plan, derivation),
    )
    mixture, parameters, found = session.mixture(rng), derived.parameters(model, rng), []
    for _ in range(_BATCH):
        try:
            own = mixture.draw(model)
            twin = derived.like(own, next(parameters), rng)
            ours, theirs = (_features(plan, mixture, derivation, each) for each in (own, twin))
            found.append(Pair(ours, theirs))
        except (InputError, FitError):
            parameters = derived.parameters(model, rng)
    return found


def _features(plan: Plan, mixture: Mixture, derivation: Derivation, draw: Draw) -> Features:
    if not mixture.keeps(draw):
        return None
    candidate = plan.models[draw.model]
    given, program = candidate.data | draw.generated, candidate.program
    data = {name: given[name] for name in program.data_names if name in given}
    parameters = {
        name: draw.parameters[name] for name in program.parameters.keys() & draw.parameters.keys()
    }
    try:
        return features_of(parameters, data, derivation.outcomes)
    except (TypeError, ValueError) as error:
        raise FitError(str(error)) from None
