"""The yes-or-no questions that a study's probabilities answer."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bfcheck.arrays import Bools, Floats
from bfcheck.records.study import Study

MOST_PROBABLE = "most probable"


class Forecast(NamedTuple):
    subject: str
    model: str | None
    probabilities: Floats
    outcomes: Bools


def tested_models(study: Study) -> range:
    """With two models, the first one's probability says nothing that the second's does not."""
    count = len(study.design.models)
    return range(count == 2, count)


def forecasts(study: Study) -> Iterator[Forecast]:
    probabilities, truth = np.exp(study.log_posterior()), study.true_model[study.completed]
    names = study.design.models
    for model in tested_models(study):
        yield Forecast(names[model], names[model], probabilities[:, model], truth == model)
    if len(names) > 2:
        yield Forecast(
            MOST_PROBABLE, None, probabilities.max(axis=1), truth == probabilities.argmax(axis=1)
        )
