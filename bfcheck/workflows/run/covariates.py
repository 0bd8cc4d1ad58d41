"""Finds out whether the covariates that a simulator generates follow its outcomes."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError, InputError
from bfcheck.simulate.features import Feature, features_of
from bfcheck.simulate.seeds import hook_stream
from bfcheck.simulate.session import Session
from bfcheck.simulate.workers import Workers
from bfcheck.stats.two_samples import as_table, largest_difference, p_value_of_independence
from bfcheck.verdict.simulator_draws import Features
from bfcheck.workflows.run.simulator_draws import parameter_features

_DRAWS, _LEVEL = 1000, 0.02
_SIZE = Feature("the number of values", "plain")


def covariates_follow_outcomes(workers: Workers, outcomes: Collection[str]) -> bool:
    """They do in a staircase or under a rule for stopping, and so show the model or parameters."""
    by_model = workers.map(_drawn, range(len(workers.plan.models)), outcomes)
    if any(len({each[_SIZE] for each in covariates}) > 1 for _, covariates in by_model):
        return True
    _, (first, *others) = as_table(*(covariates for _, covariates in by_model))
    p_values = [largest_difference(first, each).p_value() for each in others]
    for (parameters, _), covariates in zip(by_model, (first, *others), strict=True):
        _, (table,) = as_table(parameters)
        p_values.append(p_value_of_independence(_with_sizes(table), _with_sizes(covariates)))
    return min(p_values) * len(p_values) < _LEVEL


def _with_sizes(features: Floats) -> Floats:
    """An effect of either sign may end a study early."""
    return np.hstack([features, np.abs(features - np.median(features, axis=0))])


def _drawn(
    session: Session, outcomes: Collection[str], model: int
) -> tuple[list[Features], list[dict[Feature, float]]]:
    """Returns the features of each draw's parameters, and those of its covariates."""
    plan, parameters, covariates = session.plan, [], []
    mixture = session.mixture(hook_stream(plan.seed, "covariates", model))
    read = {name for each in plan.stan_models for name in each.data_names} - set(outcomes)
    for _ in range(_DRAWS):
        with suppress(InputError, FitError, TypeError, ValueError):
            draw = mixture.draw(model)
            given = {x: y for x, y in draw.generated.items() if x in read}
            size = sum(np.size(draw.generated[name]) for name in outcomes)
            of_given = features_of(given, {}, ())
            parameters.append(parameter_features(session, model, draw.parameters))
            covariates.append(of_given | {_SIZE: size})
    return parameters, covariates
