"""Tests what the user's simulator really draws, against the one derived from the programs.

Its `log_density` is usually copied from a program, so it shares any mistake of that program.
"""

from dataclasses import replace

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError, InputError, reason_for
from bfcheck.inputs.audit import is_same
from bfcheck.models.derived.derivation import Derivation
from bfcheck.simulate.workers import Workers
from bfcheck.verdict.checks.settled import settled_level
from bfcheck.verdict.simulator_draws import compare_draws
from bfcheck.workflows.audit.preparation import Preparation
from bfcheck.workflows.deriving.likelihoods import derive_likelihoods
from bfcheck.workflows.deriving.parameters import priors_of
from bfcheck.workflows.run.covariates import covariates_follow_outcomes
from bfcheck.workflows.run.normalisation import Constants, SimulatorTest
from bfcheck.workflows.run.simulator_draws import SimulatorDraws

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
            derivation = _derived(workers, [each.draw.generated for each in prepared.dry_runs])
            found = {
                name: compare_draws(name, SimulatorDraws(workers, derivation, at), level)
                for at, name in enumerate(plan.names)
            }
    except (InputError, FitError) as error:
        why = reason_for(error).removeprefix("no simulator can be derived: ")
        return SimulatorTest(obstacle=f"{_NOT_TESTED}: {why}")
    differences = {name: each.difference for name, each in found.items() if each.difference}
    obstacle = next((f"in the simulator of {x}, {y}" for x, y in differences.items()), None)
    checks = [each.check for each in found.values()]
    cut_short = [name for name, each in found.items() if each.is_cut_short]
    matters = cut_short or not all(each.passed for each in checks)
    if matters and not _is_decisive(workers, derivation):
        return SimulatorTest(
            causes=[f"The simulator may differ from the programs: {obstacle}."], obstacle=obstacle
        )
    causes = [
        f"The simulator of {each.subject} does not draw what its program and its `log_density` "
        f"describe: {differences[each.subject]}. {_ADVICE}"
        for each in checks
        if not each.passed
    ]
    doubts = [
        f"In the simulator of {name}, {differences[name]}. If your data lie there, its Bayes "
        f"factor is far from that of the programs. {_ADVICE}"
        for name in cut_short
    ]
    return SimulatorTest(checks, causes, obstacle, doubts)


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


def _derived(workers: Workers, data_sets: list[Data]) -> Derivation:
    generated, *others = data_sets
    plan = replace(workers.plan, models=tuple(x.given(generated) for x in workers.plan.models))
    local = Workers(workers.pool.local, plan)
    derivation = derive_likelihoods(local)
    if not generated.keys() >= set(derivation.outcomes):
        raise FitError("it does not generate all that they describe")
    varying = {x for x in generated if not all(is_same(generated[x], y.get(x)) for y in others)}
    for reading in (each.reading for each in derivation.likelihoods):
        flow, priors = reading.factorisation.flow, reading.factorisation.prior_factors
        if varying & flow.inputs(*flow.parameters.values(), *(each.node for each in priors)):
            raise FitError("a prior depends on data that it generates")
    if None in (sources := priors_of(local, derivation)):
        raise FitError("a prior is improper")
    return replace(derivation, sources=tuple(filter(None, sources)))
