"""The audited probabilities against those of a network that never saw these simulations."""

import numpy as np

from bfcheck.arrays import Floats
from bfcheck.checks.subjects import tested_models
from bfcheck.records.result import Check
from bfcheck.records.study import Study
from bfcheck.stats.witness import witness_test


def witness_checks(study: Study) -> list[Check]:
    if study.witness is None:
        return []
    audited, network = study.log_posterior(), study.log_posterior(study.witness)
    truth, checks = study.true_model[study.completed], []
    for model in tested_models(study):
        z, p_value = witness_test(
            _log_odds(audited, model), _log_odds(network, model), truth == model
        )
        name = study.design.models[model]
        checks.append(
            Check(
                family="witness",
                name="witness",
                subject=name,
                model=name,
                statistic=z,
                p_value=p_value,
            )
        )
    return checks


def _log_odds(log_posterior: Floats, model: int) -> Floats:
    return log_posterior[:, model] - np.logaddexp.reduce(
        np.delete(log_posterior, model, axis=1), axis=1
    )
