"""One simulation: draw a data set, estimate every model's evidence, and rank the true values."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.base import Estimate, Estimator, Request
from bfcheck.estimators.bridge import SecondEstimate
from bfcheck.estimators.refining import Refining
from bfcheck.estimators.register import get_estimator
from bfcheck.parallel.progress import Progress
from bfcheck.parallel.sandbox import WorkerDied
from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import Acceptance, Design, Simulation
from bfcheck.simulate.base import Draw, NoDataSet
from bfcheck.simulate.mixture import Mixture
from bfcheck.simulate.seeds import hook_stream
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.stats.probabilities import log_posterior_probabilities
from bfcheck.verdict.own_data.outside import summaries_of
from bfcheck.workflows.audit.direct_checks import chain_starts, dropped_constants
from bfcheck.workflows.audit.preparation import Preparation
from bfcheck.workflows.audit.ranking import rank_true_values, scalar_true_values

_LONGEST_REASON = 1500


@dataclass(frozen=True)
class SimulationContext:
    """What every simulation of a run is given."""

    design: Design
    tested: list[list[str]]
    """For each model, the variables whose true values are ranked among its draws."""
    estimator: Estimator
    witness: Estimator | None = None


def simulation_context(prepared: Preparation) -> SimulationContext:
    """Prepares the estimator, which may mean minutes of training."""
    workers, design = prepared.workers, prepared.design
    estimator = get_estimator(workers.plan.estimator).prepare(workers, design)
    if prepared.refines_near:
        estimator = Refining(estimator.method, estimator, design, prepared.refines_near)
    tested = [[] if workers.plan.is_design else run.tested for run in prepared.dry_runs]
    return SimulationContext(design, tested, estimator)


def with_witness(context: SimulationContext, prepared: Preparation) -> SimulationContext:
    """Trains the audit's witness, if it has one."""
    plan = prepared.workers.plan
    if plan.is_design or not plan.audit.spec.witness:
        return context
    from bfcheck.estimators.deepbf import Witness  # Other audits need not load the networks.

    return replace(context, witness=Witness("witness").prepare(prepared.workers, context.design))


def mixture_of(session: Session, design: Design, index: int) -> Mixture:
    """Returns the source of one simulation's data, the same in `run`, `replay` and `simulate`."""
    return session.mixture(hook_stream(design.seed, "data", index), design.priors)


def count_acceptance(session: Session, design: Design, index: int) -> Acceptance:
    """Shows `accept` some extra data sets, to measure how many it keeps of each model."""
    rng = hook_stream(design.seed, "count", index)
    return session.mixture(rng, design.priors).count_acceptance()


def run_simulations(
    workers: Workers, context: SimulationContext, indices: Sequence[int]
) -> Generator[Simulation, None, None]:
    """Yields the simulations as they finish.

    Acceptance is counted in a task of its own, so that a crash there costs no simulation.
    """
    plan = workers.plan
    kinds = (True, False) if plan.rejects_data and not plan.is_design else (False,)
    tasks = [(index, is_count) for index in indices for is_count in kinds]
    halves: dict[int, dict[bool, object]] = {}
    for position, arrived in workers.unordered(_run_task, tasks, context):
        index, is_count = tasks[position]
        halves.setdefault(index, {})[is_count] = arrived
        if len(halves[index]) < len(kinds):
            continue
        acceptance, simulation = halves[index].get(True), halves.pop(index)[False]
        if isinstance(simulation, Exception):
            simulation = failed_simulation(index, true_model_of(simulation), simulation)
        assert isinstance(simulation, Simulation)
        if isinstance(acceptance, Acceptance):
            simulation = simulation.model_copy(update={"acceptance": acceptance})
        yield simulation


def _run_task(
    session: Session, context: SimulationContext, task: tuple[int, bool]
) -> Simulation | Acceptance:
    index, is_count = task
    if is_count:
        return count_acceptance(session, context.design, index)
    return run_simulation(session, context, index)


def run_simulation(session: Session, context: SimulationContext, index: int) -> Simulation:
    mixture, draw = mixture_of(session, context.design, index), None
    in_turn = index % len(session.plan.models) if session.plan.is_design else None
    try:
        draw = mixture.accepted(in_turn)
        simulation = analyse(session, context, draw, index)
    except (InputError, FitError) as error:
        simulation = failed_simulation(index, mixture.latest_model, error)
    return with_truth(session, simulation, draw) if draw else simulation


def with_truth(session: Session, simulation: Simulation, draw: Draw) -> Simulation:
    """Adds what is known of its data set, even if no fit succeeded."""
    true_values = scalar_true_values(session.plan, draw)
    return simulation.model_copy(update={"absurdity": draw.absurdity, "true_values": true_values})


def failed_simulation(index: int, true_model: int | None, error: Exception) -> Simulation:
    reason = error.headline if isinstance(error, InputError) else str(error)
    return Simulation(
        index=index,
        true_model=true_model,
        failure=reason[:_LONGEST_REASON],
        has_no_data=isinstance(error, NoDataSet),
    )


def true_model_of(error: Exception) -> int | None:
    """Returns the model that a worker was simulating from when it died, if that is known."""
    return error.step.tag if isinstance(error, WorkerDied) and error.step else None


def analyse(
    session: Session,
    context: SimulationContext,
    draw: Draw,
    index: int,
    progress: Progress | None = None,
) -> Simulation:
    """Estimates and ranks on drawn data. With `progress`, it shows the sampler's output."""
    plan, design = session.plan, context.design
    starts = chain_starts(session, context.tested, draw, index)
    request = Request(draw.generated, index, progress=progress, starts=starts)
    estimate, bridged = context.estimator.estimate(session, request), []
    if plan.stan_models and not plan.estimator.uses_densities and not plan.is_design:
        bridged = _bridge_too(session, context, request, estimate)
    log_evidence = np.array([each.estimate for each in estimate.evidence]) - (design.offsets or 0.0)
    log_posterior = log_posterior_probabilities(log_evidence, design.priors)
    ranks, own_ranks = rank_true_values(
        session, context.tested, draw, estimate.draws, log_posterior, index
    )
    witness = context.witness.estimate(session, request).evidence if context.witness else []
    return Simulation(
        index=index,
        true_model=draw.model,
        evidence=estimate.evidence,
        ranks=ranks,
        own_ranks=own_ranks,
        witness=[each.estimate for each in witness] or None,
        bridged=bridged,
        dropped=dropped_constants(session, draw),
        data_checksum=draw.checksum,
        summaries={} if plan.is_design else summaries_of(draw.generated),
    )


def _bridge_too(
    session: Session, context: SimulationContext, request: Request, estimate: Estimate
) -> list[Evidence]:
    """Returns bridge sampling's evidence, and lends its draws and diagnostics to the estimate."""
    try:
        bridged = SecondEstimate("bridge").estimate(session, request)
    except FitError:
        if session.plan.quantities or any(context.tested):
            raise  # The rank tests need the draws.
        return []
    estimate.draws = bridged.draws
    estimate.evidence = [
        own.model_copy(update={"diagnostics": other.diagnostics})
        for own, other in zip(estimate.evidence, bridged.evidence, strict=True)
    ]
    return bridged.evidence
