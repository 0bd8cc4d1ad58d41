"""Takes every measurement of the models on the workers.

`level` bounds the chance that Monte Carlo error alone gives an error.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from bfcheck.base.arrays import Data
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.observed import outcome_held
from bfcheck.linting.linted_model import LintedModel, Probe, with_constants_settled
from bfcheck.linting.measured.prior import PriorMeasurement
from bfcheck.linting.measurements import densities
from bfcheck.linting.measurements.latent import Completed
from bfcheck.linting.rule import Comparison
from bfcheck.linting.steps import Steps
from bfcheck.models.stan import StanModel, compared
from bfcheck.simulate.base import Draw
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.workers import PlainWorkers, Workers
from bfcheck.stan.brms.info import BrmsInfo

_NOT_ASKED = PriorMeasurement(was_separated=False, obstacle="the audit file has `lint: false`.")


def measured_on_data(
    workers: Workers,
    data: list[Data],
    level: float,
    generated: Collection[str] | None = None,
    *,
    is_observed: bool = True,
) -> Comparison:
    """Measures each model on the data that are given for it. A simulator draws `generated`."""
    plan = workers.plan
    probes = [[workers.local.call(densities.probe_data, data)], *([] for _ in data[1:])]
    models = [replace(each, data=own) for each, own in zip(plan.models, data, strict=True)]
    measured = _measured(workers, models, plan.seed, data, generated, probes)
    return _comparison(plan, measured, level, is_observed)


def _comparison(
    plan: Plan, models: list[LintedModel], level: float, is_observed: bool
) -> Comparison:
    drops_constants, assumed = densities.drops_constants(plan), plan.audit.spec.assume
    return Comparison(models, level, drops_constants, assumed, is_observed)


def measure_with_all_constants(
    workers: PlainWorkers, models: Sequence[Candidate], seed: int, *, measures_priors: bool = True
) -> list[LintedModel]:
    """Measures any models on their data as `bf` fits them. It needs no audit."""
    data, probes = [each.data for each in models], [list[Probe]() for _ in models]
    return _measured(workers, models, seed, data, None, probes, measures_priors)


def _on_simulations(workers: Workers, draws: Sequence[Draw], level: float) -> Comparison:
    """Measures each model on the user's data, or else on a data set that was simulated from it.

    More simulated ones show whether it matches its simulator.
    """
    plan = workers.plan
    counts = [densities.probe_count(plan, draw) for draw in draws]
    tasks = [(draw.model, number) for draw in draws for number in range(counts[draw.model])]
    probes: list[list[Probe]] = [[] for _ in draws]
    outcomes = workers.local.outcomes(densities.probe_simulation, tasks)
    for (model, _), probe in zip(tasks, outcomes, strict=True):
        if isinstance(probe, Probe):
            probes[model].append(probe)
    generated = {name for draw in draws for name in draw.generated}
    if is_observed := outcome_held(plan, plan.audit, generated) == "observed":
        models, shared = list(plan.models), [each.data for each in plan.models]
    else:
        models = [plan.models[draw.model].given(draw.generated) for draw in draws]
        shared = [candidate.data | draws[0].generated for candidate in plan.models]
    measured = _measured(workers, models, plan.seed, shared, generated, probes)
    return _comparison(plan, measured, level, is_observed)


def measured_after_dry_runs(
    workers: Workers, draws: Sequence[Draw], level: float, *, is_censored: bool = False
) -> Comparison:
    """Takes simulated data, or the user's own where a simulator was derived for those."""
    audit = workers.plan.audit
    if not audit.derives_simulator:
        return _on_simulations(workers, draws, level)
    data = [draws[0].generated | candidate.data for candidate in audit.models]
    # Observed data that `outcome` leaves out are not simulated, and yet have a likelihood.
    # The flags of censored rows are simulated, and have none.
    is_other = is_censored or (audit.has_all_data and audit.spec.outcome)
    generated = None if is_other else draws[0].generated
    return measured_on_data(workers, data, level, generated, is_observed=audit.has_all_data)


def _measured(
    workers: PlainWorkers,
    models: Sequence[Candidate],
    seed: int,
    shared_data: list[Data],
    generated: Collection[str] | None,
    probes: list[list[Probe]],
    measures_priors: bool = True,
) -> list[LintedModel]:
    """The likelihoods are compared on `shared_data`, in which all have the same observations."""
    programs = [each.program for each in models]
    if generated is not None:
        programs = compared(programs, generated, are_simulated=True)
    steps = Steps(workers, models, programs)
    fitted = steps.posteriors(shared_data)
    engines = steps.engines(shared_data, fitted)
    if any(each.embedded_is_wrong for each in engines):
        fitted = steps.posteriors(shared_data)

    whole = steps.complete(shared_data, fitted)
    programs = steps.models
    own_data = [x.data | y.values for x, y in zip(models, whole, strict=True)]
    shared_data = [x | y.values for x, y in zip(shared_data, whole, strict=True)]
    likelihoods = list(map(Completed.without_latent, whole, steps.likelihoods(shared_data, fitted)))
    guesses = [each.guess for each in likelihoods]
    priors = (
        steps.priors(own_data, guesses, seed) if measures_priors else [_NOT_ASKED] * len(models)
    )
    priors = steps.with_roles(priors, shared_data, guesses, fitted[0])
    dropped = [each.dropped for own in probes for each in own]
    dropped = [each for each in dropped if each and None not in each]
    return [
        LintedModel(
            model.name,
            programs[at].factorisation.guessing(guesses[at]),
            programs[at].unwrapped(own_data[at]),
            engines[at],
            *with_constants_settled(priors[at], likelihoods[at]),
            probes[at],
            [float(each[at] or 0) for each in dropped],
            _brms_info(programs, at),
        )
        for at, model in enumerate(models)
    ]


def _brms_info(programs: Sequence[StanModel], index: int) -> BrmsInfo | None:
    """A finding may speak of another model's `Y`, which has a name only if all agree on it."""
    info, responses = programs[index].brms, {x.brms and x.brms.response for x in programs}
    return info.model_copy(update={"response": ""}) if info and len(responses) > 1 else info
