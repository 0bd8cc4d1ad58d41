"""A study's posterior probabilities as forecasts of yes-or-no events, such as "H1 is true"."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.records.study import Study


class Forecast(NamedTuple):
    """The probability of one event in each completed simulation, and whether it happened."""

    subject: str
    model: str | None
    probabilities: Floats
    outcomes: Bools


def tested_models(study: Study) -> range:
    """Returns the models to test. Of two, only the second: their probabilities add up to 1."""
    count = len(study.design.models)
    return range(count == 2, count)


def forecasts(study: Study) -> Iterator[Forecast]:
    """Yields a forecast for each tested model, each set under `inclusion`, and the best model."""
    probabilities, truth = np.exp(study.log_posterior()), study.true_model[study.completed]
    names = study.design.models
    for model in tested_models(study):
        yield Forecast(names[model], names[model], probabilities[:, model], truth == model)
    for feature in study.design.inclusion:
        has_it = np.array(study.design.having(feature))
        subject = f"{feature} (set)" if feature in names else feature
        included = probabilities[:, has_it].sum(axis=1).clip(0, 1)
        yield Forecast(subject, subject, included, has_it[truth])
    if len(names) > 2:
        is_right = truth == probabilities.argmax(axis=1)
        yield Forecast("most probable", None, probabilities.max(axis=1), is_right)
