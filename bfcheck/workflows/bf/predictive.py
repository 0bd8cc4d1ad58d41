"""Generative goodness of fit: can a classifier tell the data from a model's predictions?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bfcheck.base.arrays import Data, Variables
from bfcheck.base.errors import InputError
from bfcheck.estimators.base import Request
from bfcheck.estimators.learned import goodness_of_fit as fit_test
from bfcheck.estimators.learned.layout import refuse_other_shape
from bfcheck.estimators.learned.planning import plan_features
from bfcheck.estimators.learned.rows import observation_matrix
from bfcheck.estimators.nuts import Nuts
from bfcheck.estimators.training import simulate_data
from bfcheck.inputs.files import as_data
from bfcheck.models.derived.likelihood import Underivable
from bfcheck.records.bayes_factor import GoodnessOfFit
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.simulate.base import named_values
from bfcheck.simulate.derived import DerivedSimulator
from bfcheck.simulate.seeds import hook_stream
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.stan.engines.sampling import one_by_one
from bfcheck.workflows.deriving.likelihoods import derive_likelihoods

_FORWARD_SIMULATIONS = 20_000


def goodness_of_fit(
    workers: Workers, observed: Data, posteriors: Sequence[Variables]
) -> dict[str, GoodnessOfFit]:
    """Tests each model. If the estimator gave no posterior draws, any programs are fitted here."""
    plan = workers.plan
    if plan.stan_models and not posteriors:
        posteriors = Nuts().estimate_alone(workers, Request(observed, "observed")).draws
    if plan.audit.derives_simulator:
        workers = _with_likelihoods(workers, observed)
    tasks = enumerate(posteriors or [{} for _ in plan.models])
    return dict(zip(plan.names, workers.map(_test, tasks, observed), strict=True))


def _with_likelihoods(workers: Workers, observed: Data) -> Workers:
    """Returns workers that can draw the outcomes from the programs, if that can be derived."""
    plan = workers.plan
    models = tuple(each.given(observed) for each in plan.models)
    try:
        derivation = derive_likelihoods(Workers(workers.pool, replace(plan, models=models)))
    except Underivable:
        return workers
    return Workers(workers.pool, replace(plan, derivation=derivation))


def _test(session: Session, observed: Data, task: tuple[int, Variables]) -> GoodnessOfFit:
    (model, posterior), plan = task, session.plan
    rng = hook_stream(plan.seed, "predictive", model)
    data = plan.shared_data | observed
    replicates, source = list[Data](), ""
    if posterior:
        replicates, source = _from_posterior(session, model, observed, posterior, rng)
    is_likelihood_free = not replicates
    if is_likelihood_free:
        if not plan.audit.spec.simulator:
            fix = "Add a `simulator`, or draw `y_rep` in generated quantities for an outcome `y`."
            raise InputError("goodness of fit needs data from each model", plan.audit.file, fix=fix)
        replicates, _ = simulate_data(session, ("predictive",), model, _FORWARD_SIMULATIONS)
        source = "ABC"
        layout = plan_features(replicates[:400], plan.shared_data)
    else:
        layout = plan_features(replicates, data)
    for variable in layout.variables:
        refuse_other_shape(variable.name, np.shape(data.get(variable.name, 0)), variable.shape)
    rows = observation_matrix(layout, data)
    predicted = (observation_matrix(layout, data | each) for each in replicates)
    matrices = [matrix for matrix in predicted if matrix.shape == rows.shape]
    if is_likelihood_free and matrices:
        nearest = fit_test.nearest_replicates(rows, matrices, fit_test.DEFAULT_REPLICATES)
        matrices = [matrices[at] for at in nearest]
    statistic, null, p_value = fit_test.goodness_of_fit(rows, matrices, rng)
    low, high = np.quantile(null, [0.025, 0.975])
    return GoodnessOfFit(
        statistic=statistic, low=low, high=high, p_value=p_value, predictive=source
    )


def _from_posterior(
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
