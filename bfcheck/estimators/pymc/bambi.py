"""Undoes what Bambi changes in the draws after sampling, so that they fit its PyMC model again."""

from typing import Any

import numpy as np
from pytensor.graph import ancestors

from bfcheck.base.errors import InputError

AUTOMATIC_PRIORS = (
    "Bambi sets the priors that you do not give from the data, the outcome included. A Bayes "
    "factor depends on them, so give your own."
)


def is_bambi(model: Any) -> bool:
    return any(each.__module__.startswith("bambi.") for each in type(model).__mro__)


def as_sampled(posterior: Any, model: Any) -> tuple[Any, Any]:
    """Returns the draws as PyMC made them, and the PyMC model."""
    from bambi.utils import get_aliased_name

    if not model.built:
        raise InputError(
            "this Bambi model has not been fitted", fix="Give the one that you fitted."
        )
    posterior, backend = posterior.copy(), model.backend
    for variable in backend.model.free_RVs:
        effect = variable.name.removesuffix("_offset")
        if variable.name not in posterior and effect in posterior:
            inputs = ancestors([backend.model[effect]], blockers=backend.model.free_RVs)
            (scale,) = (x for x in inputs if x in backend.model.free_RVs and x is not variable)
            posterior[variable.name] = posterior[effect] / posterior[scale.name]
    for part in backend.distributional_components.values():
        # The sampled intercept is that of centred predictors.
        if (design := part.design_matrix_without_intercept) is None:
            continue
        names = [get_aliased_name(each) for each in part.component.common_terms.values()]
        name = get_aliased_name(part.component.intercept_term)
        if all(each in posterior for each in (name, *names)):
            intercept = posterior[name]
            slopes = (posterior[each].transpose(..., *intercept.dims).to_numpy() for each in names)
            stacked = np.concatenate([each.reshape(-1, *intercept.shape) for each in slopes])
            posterior[name] = intercept + np.tensordot(design.mean(axis=0), stacked, 1)
    return posterior, backend.model
