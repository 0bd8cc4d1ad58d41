"""Tests what the user's simulator really draws, against the one derived from the programs.

Its `log_density` is usually copied from a program, so it shares any mistake of that program.
"""

from dataclasses import replace

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError, InputError, reason_for
from bfcheck.inputs.audit import is_same
from bfcheck.models.derived.derivation import Derivation
from bfcheck.models.derived.likelihood import Underivable
from bfcheck.simulate.workers import Workers
from bfcheck.verdict.checks.settled import settled_level
from bfcheck.verdict.simulator_draws import DrawComparison, compare_draws
from bfcheck.workflows.audit.preparation import Preparation
from bfcheck.workflows.deriving.likelihoods import derive_likelihoods
from bfcheck.workflows.deriving.outcomes import derive_censored
from bfcheck.workflows.deriving.parameters import priors_of
from bfcheck.workflows.run.covariates import covariates_follow_outcomes
from bfcheck.workflows.run.normalisation import Constants, SimulatorTest
from bfcheck.workflows.run.simulator_draws import SimulatorDraws

_NOT_TESTED = "what the simulator really draws could not be compared with the programs"
_CENSORED = "the simulator's censored outcomes cannot be compared with the programs"
_ADVICE = (
    "Look for a parameter that it folds or bounds, and for values or data sets that it trims, "
    "clips or draws again. Write that into the program, with its normaliser, or reject whole data "
    "sets in `accept`."
)

Comparisons = dict[str, DrawComparison]


def simulator_test(prepared: Preparation, constants: Constants) -> SimulatorTest:
    """It is made only where a pass could otherwise rest on the simulator's `log_density`."""
    workers, plan, lint = prepared.workers, prepared.workers.plan, constants.lint
    has_failed = plan.estimator.uses_densities and lint and lint.errors
    if plan.derivation or has_failed or isinstance(constants.normalisation, str):
        return SimulatorTest()
    try:
        with workers.progress.reminders(lambda: f"{plan.name}: testing the simulator"):
            data_sets = [each.draw.generated for each in prepared.dry_runs]
            return _tested(workers, _derived(workers, data_sets))
    except (InputError, FitError) as error:
        why = reason_for(error).removeprefix("no simulator can be derived: ")
        return SimulatorTest(obstacle=f"{_NOT_TESTED}: {why}")


def _tested(workers: Workers, derivation: Derivation) -> SimulatorTest:
    """Where the outcomes cannot decide, the parameters still must follow their priors."""
    is_audited = workers.plan.estimator.uses_densities
    if derivation.censored:
        undecided = SimulatorTest(obstacle=_CENSORED)
    else:
        whole = _judged(_compared(workers, derivation, only_parameters=False))
        if not _has_found_fault(whole) or (is_audited and _is_decisive(workers, derivation)):
            return whole
        cause = f"The simulator may differ from the programs: {whole.obstacle}."
        undecided = SimulatorTest(causes=[cause], obstacle=whole.obstacle)
    if not is_audited:
        return undecided
    priors = _judged(_compared(workers, derivation, only_parameters=True))
    return priors if _has_found_fault(priors) else undecided._replace(checks=priors.checks)


def _compared(workers: Workers, derivation: Derivation, *, only_parameters: bool) -> Comparisons:
    plan = workers.plan
    level = settled_level(plan.audit.spec.gate.alpha, len(plan.models))
    return {
        name: compare_draws(name, SimulatorDraws(workers, derivation, at, only_parameters), level)
        for at, name in enumerate(plan.names)
    }


def _judged(found: Comparisons) -> SimulatorTest:
    differing = (
        f"in the simulator of {x}, {y.difference}" for x, y in found.items() if y.difference
    )
    causes = [
        f"The simulator of {name} does not draw what its program and its `log_density` describe: "
        f"{each.difference}. {_ADVICE}"
        for name, each in found.items()
        if not each.check.passed
    ]
    doubts = [
        f"In the simulator of {name}, {each.difference}. If your data lie there, its Bayes factor "
        f"is far from that of the programs. {_ADVICE}"
        for name, each in found.items()
        if each.is_cut_short
    ]
    return SimulatorTest([x.check for x in found.values()], causes, next(differing, None), doubts)


def _has_found_fault(test: SimulatorTest) -> bool:
    return bool(test.causes or test.doubts)


def _is_decisive(workers: Workers, derivation: Derivation) -> bool:
    """Whether a difference in the outcomes is a fault of the audited Bayes factors.

    What a program takes as given may rightly follow the outcomes, as in a staircase or under a
    rule for stopping. Its draws are then unlike the simulator's.
    """
    takes_some_as_given = any(
        each.reading.listed or any(map(each.keeps_part_of, derivation.outcomes))
        for each in derivation.likelihoods
    )
    return not takes_some_as_given and not covariates_follow_outcomes(workers, derivation.outcomes)


def _derived(workers: Workers, data_sets: list[Data]) -> Derivation:
    generated, *others = data_sets
    local = _given(workers, generated)
    try:
        derivation = derive_likelihoods(local)
    except Underivable:
        # A data set in which no row is censored, or every row, shows nothing of the censoring.
        found = (derive_censored(_given(workers, each)) for each in data_sets)
        if not (censored := next(filter(None, found), None)):
            raise
        derivation = censored[1]
    if not (derivation.censored or generated.keys() >= set(derivation.outcomes)):
        raise FitError("it does not generate all that they describe")
    varying = {x for x in generated if not all(is_same(generated[x], y.get(x)) for y in others)}
    for reading in (each.reading for each in derivation.likelihoods):
        flow, priors = reading.factorisation.flow, reading.factorisation.prior_factors
        if varying & flow.inputs(*flow.parameters.values(), *(each.node for each in priors)):
            raise FitError("a prior depends on data that it generates")
    if None in (sources := priors_of(local, derivation)):
        raise FitError("a prior is improper")
    return replace(derivation, sources=tuple(filter(None, sources)))


def _given(workers: Workers, generated: Data) -> Workers:
    models = tuple(each.given(generated) for each in workers.plan.models)
    return Workers(workers.pool.local, replace(workers.plan, models=models))
