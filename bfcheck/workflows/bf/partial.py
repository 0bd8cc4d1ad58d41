"""Partial and intrinsic Bayes factors, in which a few rows of the data train the priors."""

import itertools
import math

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.base.errors import InputError
from bfcheck.estimators.deepbf import DeepBF
from bfcheck.estimators.learned.rows import row_count, take_rows
from bfcheck.estimators.training import TrainingJob, pilot_layout
from bfcheck.inputs.schema import Training
from bfcheck.records.bayes_factor import PartialBayesFactors
from bfcheck.simulate.seeds import stream
from bfcheck.workflows.audit.preparation import Preparation

_MOST_SUBSETS = 2000


def partial_bayes_factors(
    prepared: Preparation, observed: Data, rows: int, log_bf: Floats
) -> dict[str, PartialBayesFactors]:
    """Divides the Bayes factor of all the data by that of `rows` of it, which a network gives."""
    workers, plan = prepared.workers, prepared.workers.plan
    options = plan.estimator
    settings = Training(simulations=options.simulations, inputs=options.inputs)
    data, layout = plan.shared_data | observed, workers.call(pilot_layout, settings)
    if rows >= (total := row_count(layout, data)):
        why = f"`--partial {rows}` leaves none of the {total} observations"
        raise InputError(why, fix="Train on fewer.")
    subsets = [np.arange(rows)]
    if settings.inputs == "exchangeable" and math.comb(total, rows) <= _MOST_SUBSETS:
        subsets = [np.array(each) for each in itertools.combinations(range(total), rows)]
    elif settings.inputs == "exchangeable":
        rng = stream(plan.seed, "intrinsic")
        subsets += [rng.choice(total, rows, replace=False) for _ in range(_MOST_SUBSETS - 1)]
    job = TrainingJob(f"first {rows} rows", settings, subset=(layout, rows))
    classifier = DeepBF("deepbf").train(workers, prepared.design, job)
    parts = [take_rows(layout, data, each) for each in subsets]
    partials = log_bf - workers.call(classifier.evaluate, parts)
    return {
        name: PartialBayesFactors(
            rows=rows,
            partial=partials[0, at],
            geometric=partials[:, at].mean(),
            arithmetic=np.logaddexp.reduce(partials[:, at]) - math.log(len(subsets)),
            subsets=len(subsets),
        )
        for at, name in enumerate(plan.names)
        if at
    }
