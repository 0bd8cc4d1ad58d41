"""Generative goodness of fit: can a classifier tell the data from a model's predictions?"""

from collections.abc import Sequence

import numpy as np

from bfcheck.arrays import Data
from bfcheck.errors import InputError
from bfcheck.learned import fit_test
from bfcheck.learned.features import observation_matrix, plan_features
from bfcheck.learned.shapes import refuse_other_shape
from bfcheck.records.bayes_factor import GoodnessOfFit
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.runner.fitting import Fit
from bfcheck.runner.pool import Pool
from bfcheck.runner.seeds import hook_stream
from bfcheck.runner.session import Session
from bfcheck.runner.training import forward
from bfcheck.simulate.base import named_values, one_by_one
from bfcheck.spec.audit import Audit
from bfcheck.spec.files import as_data

_FORWARD_SIMULATIONS = 20_000


def goodness_of_fit(
    audit: Audit, observed: Data, pool: Pool, fits: Sequence[Fit]
) -> dict[str, GoodnessOfFit]:
    tasks = [(model, fits[model] if fits else None) for model in range(len(audit.models))]
    return dict(zip(audit.names, pool.all(audit, _test, tasks, observed), strict=True))


def _test(session: Session, observed: Data, task: tuple[int, Fit | None]) -> GoodnessOfFit:
    (model, fit), audit = task, session.audit
    rng = hook_stream(audit.spec.seed, "predictive", model)
    data = audit.shared_data | observed
    replicates, source = _from_posterior(session, model, observed, fit, rng) if fit else ([], "")
    is_likelihood_free = not replicates
    if is_likelihood_free:
        if not audit.spec.simulator:
            fix = "Add a `simulator`, or draw `y_rep` in generated quantities for an outcome `y`."
            raise InputError("goodness of fit needs data from each model", audit.file, fix=fix)
        replicates, source = (
            forward(session, ("predictive",), model, _FORWARD_SIMULATIONS)[0],
            "ABC",
        )
        layout = plan_features(replicates[:400], audit.shared_data)
    else:
        layout = plan_features(replicates, data)
    for variable in layout.variables:
        refuse_other_shape(variable.name, np.shape(data.get(variable.name, 0)), variable.shape)
    rows = observation_matrix(layout, data)
    matrices = [
        matrix
        for each in replicates
        if (matrix := observation_matrix(layout, data | each)).shape == rows.shape
    ]
    if is_likelihood_free and matrices:
        matrices = [
            matrices[at]
            for at in fit_test.nearest_replicates(rows, matrices, fit_test.DEFAULT_REPLICATES)
        ]
    statistic, null, p_value = fit_test.goodness_of_fit(rows, matrices, rng)
    low, high = np.quantile(null, [0.025, 0.975])
    return GoodnessOfFit(
        statistic=statistic, low=low, high=high, p_value=p_value, predictive=source
    )


def _from_posterior(
    session: Session, model: int, observed: Data, fit: Fit, rng: np.random.Generator
) -> tuple[list[Data], str]:
    """Through the user's `observe`, or from generated quantities named `<data>_rep`."""
    candidate, simulator = session.audit.models[model], session.audit.spec.simulator
    data = candidate.data | observed
    draws = list(one_by_one(fit.draws, len(fit.draws[JOINT_DENSITY]), set()))
    if simulator and simulator.observe:
        hook = session.hook(simulator.observe)
        return [
            named_values(hook, hook(candidate.name, as_data(data), each, rng), "its result")
            for each in draws
        ], "Stan, observe"
    repeated = [name for name in data if f"{name}_rep" in fit.draws]
    return [
        {name: each[f"{name}_rep"] for name in repeated} for each in draws if repeated
    ], "Stan, _rep"
