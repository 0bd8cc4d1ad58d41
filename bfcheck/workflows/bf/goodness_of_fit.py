"""Generative goodness of fit: can a classifier tell the data from a model's predictions?"""

from collections.abc import Sequence

import numpy as np

from bfcheck.base.arrays import Data, Variables
from bfcheck.base.errors import InputError
from bfcheck.estimators.base import Request
from bfcheck.estimators.bridge import for_draws
from bfcheck.estimators.learned import goodness_of_fit as fit_test
from bfcheck.estimators.learned.layout import refuse_other_shape
from bfcheck.estimators.learned.planning import plan_features
from bfcheck.estimators.learned.rows import observation_matrix
from bfcheck.estimators.training import simulate_data
from bfcheck.records.bayes_factor import GoodnessOfFit
from bfcheck.simulate.seeds import hook_stream
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.workflows.bf.predictive import from_posterior, with_likelihoods

_FORWARD_SIMULATIONS = 20_000


def goodness_of_fit(
    workers: Workers, observed: Data, posteriors: Sequence[Variables]
) -> dict[str, GoodnessOfFit]:
    """Tests each model. If the estimator gave no posterior draws, any programs are fitted here."""
    plan = workers.plan
    if plan.stan_models and not posteriors:
        sampler = for_draws(*plan.stan_models)
        posteriors = sampler.estimate_alone(workers, Request(observed, "observed")).draws
    workers = with_likelihoods(workers, observed)
    tasks = enumerate(posteriors or [{} for _ in plan.models])
    return dict(zip(plan.names, workers.map(_test, tasks, observed), strict=True))


def _test(session: Session, observed: Data, task: tuple[int, Variables]) -> GoodnessOfFit:
    (model, posterior), plan = task, session.plan
    rng = hook_stream(plan.seed, "predictive", model)
    data = plan.shared_data | observed
    replicates, source = list[Data](), ""
    if posterior:
        replicates, source = from_posterior(session, model, observed, posterior, rng)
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
