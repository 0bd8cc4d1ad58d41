"""Uniformity of ranks: of the model index, and of each variable, averaged and by model."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bfcheck.arrays import Floats
from bfcheck.records.result import Check
from bfcheck.records.study import Study
from bfcheck.stats.uniformity import ecdf_counts, gamma_p_value, gamma_statistic

MODEL_INDEX = "model"


class Ranked(NamedTuple):
    element: str
    model: str | None
    ranks: Floats

    @property
    def variable(self) -> str:
        return self.element.partition("[")[0]


def ranked(study: Study) -> Iterator[Ranked]:
    yield Ranked(MODEL_INDEX, None, _model_index_ranks(study))
    groups = [(None, study.completed, study.ranks)] + [
        (name, study.completed & (study.true_model == model), study.own_ranks)
        for model, name in enumerate(study.design.models)
    ]
    for model_name, rows, table in groups:
        for element, ranks in table.items():
            if (present := ranks[rows & ~np.isnan(ranks)]).size:
                yield Ranked(element, model_name, present)


def _model_index_ranks(study: Study) -> Floats:
    """Exact: a uniform point within the true model's step of the posterior CDF."""
    probabilities, truth = np.exp(study.log_posterior()), study.true_model[study.completed]
    within = np.random.default_rng([study.design.seed, 2]).random(len(study))[study.completed]
    rows = np.arange(truth.size)
    return (probabilities.cumsum(axis=1)[rows, truth] - within * probabilities[rows, truth]).clip(
        0, 1
    )


def rank_checks(study: Study) -> list[Check]:
    checks = []
    for each in ranked(study):
        gamma = gamma_statistic(ecdf_counts(each.ranks), each.ranks.size)
        checks.append(
            Check(
                family="rank",
                name="ecdf",
                subject=f"{each.element} ({each.model})" if each.model else each.element,
                model=each.model,
                variable=each.variable,
                statistic=gamma,
                p_value=gamma_p_value(gamma, each.ranks.size),
            )
        )
    return checks
