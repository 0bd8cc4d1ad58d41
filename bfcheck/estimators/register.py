"""Loads the estimator that an audit names, and no other, since some take seconds to import."""

import pkgutil

from bfcheck.estimators.base import Estimator
from bfcheck.inputs.schema import EstimatorKeys


def get_estimator(options: EstimatorKeys) -> Estimator:
    kind = pkgutil.resolve_name(f"{__package__}.{options.entry.estimator}")
    return kind(options.method, options=options)
