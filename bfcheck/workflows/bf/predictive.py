"""Data sets that a fitted model predicts, and how the observed outcome lies among them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Data, Floats, Variables
from bfcheck.base.errors import FitError, InputError
from bfcheck.inputs.files import as_data
from bfcheck.records.bayes_factor import PredictiveCheck
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.simulate.base import named_values
from bfcheck.simulate.derived import DerivedSimulator
from bfcheck.simulate.seeds import hook_stream
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.stan.engines.sampling import one_by_one
from bfcheck.workflows.deriving.likelihoods import derive_likelihoods

_REPLICATES, _BINS, _MOST_COUNTS = 100, 14, 30


def predictive_checks(
    workers: Workers, observed: Data, posteriors: Sequence[Variables]
) -> dict[str, PredictiveCheck]:
    """Leaves out the models from which nothing can be simulated."""
    if not any(posteriors):
        return {}
    workers = with_likelihoods(workers, observed)
    tasks = [(at, each) for at, each in enumerate(posteriors) if each]
    checks = zip(tasks, workers.outcomes(_check, tasks, observed), strict=True)
    return {workers.plan.names[at]: x for (at, _), x in checks if isinstance(x, PredictiveCheck)}


def _check(session: Session, observed: Data, task: tuple[int, Variables]) -> PredictiveCheck | None:
    (model, posterior), plan = task, session.plan
    step = max(1, len(posterior[JOINT_DENSITY]) // _REPLICATES)
    thinned = {name: each[::step] for name, each in posterior.items()}
    rng, candidate = hook_stream(plan.seed, "predictive", model), plan.models[model]
    replicates, _ = from_posterior(session, model, observed, thinned, rng)
    data = candidate.data | observed
    if not (names := [name for name in (replicates[0] if replicates else ()) if name in data]):
        return None
    own, *others = (np.ravel(each[names[0]]).astype(float) for each in (data, *replicates))
    edges = _edges(own, np.concatenate(others))
    counts = [np.histogram(np.clip(x, edges[0], edges[-1]), edges)[0] for x in (own, *others)]
    low, middle, high = np.quantile(counts[1:], [0.05, 0.5, 0.95], axis=0).tolist()
    brms = candidate.program.brms
    return PredictiveCheck(
        outcome=brms.labels_of(names[0])[0] if brms else names[0],
        edges=edges.tolist(),
        observed=counts[0].tolist(),
        low=low,
        median=middle,
        high=high,
    )


def _edges(own: Floats, predicted: Floats) -> Floats:
    """The outermost bins also take what lies beyond them."""
    own, predicted = (each[np.isfinite(each)] for each in (own, predicted))
    ends = [
        *np.quantile(own, [0.002, 0.998], method="nearest"),
        *np.quantile(predicted, [0.01, 0.99]),
    ]
    if (own % 1).any() or (predicted % 1).any():
        return np.linspace(min(ends), max(ends), _BINS + 1)
    width = np.ceil(np.ptp(ends) / _BINS) if np.ptp(ends) > _MOST_COUNTS else 1
    return np.arange(np.floor(min(ends)), np.ceil(max(ends)) + width + 0.5, width) - 0.5


def with_likelihoods(workers: Workers, observed: Data) -> Workers:
    """Returns workers that can draw the outcomes from the programs, if that can be derived."""
    plan = workers.plan
    if not plan.audit.derives_simulator:
        return workers
    models = tuple(each.given(observed) for each in plan.models)
    try:
        derivation = derive_likelihoods(Workers(workers.pool, replace(plan, models=models)))
    except (InputError, FitError):
        return workers
    return Workers(workers.pool, replace(plan, derivation=derivation))


def from_posterior(
    session: Session, model: int, observed: Data, posterior: Variables, rng: np.random.Generator
) -> tuple[list[Data], str]:
    """Returns predicted data sets, and what gave them: `observe`, `y_rep` or the likelihood."""
    candidate, simulator = session.plan.models[model], session.plan.audit.spec.simulator
    data = candidate.data | observed
    draws = list(map(as_data, one_by_one(posterior, len(posterior[JOINT_DENSITY]))))
    if simulator and simulator.observe:
        hook = session.hook(simulator.observe)
        return [
            named_values(hook, hook(candidate.name, as_data(data), each, rng), "its result")
            for each in draws
        ], "Stan, observe"
    repeated = [name for name in data if f"{name}_rep" in posterior]
    if not repeated and session.plan.derivation:
        derived = DerivedSimulator(session.plan, session.plan.derivation)
        return [derived.outcomes(model, each, rng)[0] for each in draws], "Stan, derived"
    return [
        {name: each[f"{name}_rep"] for name in repeated} for each in draws if repeated
    ], "Stan, _rep"
