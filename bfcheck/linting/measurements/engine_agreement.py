"""Holds the engine's log density against that of a second evaluator."""

from collections.abc import Sequence

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.linting.measured.engine import EngineMeasurement
from bfcheck.models.stan import StanModel
from bfcheck.stan.tracing.execution import Rejected
from bfcheck.stan.tracing.graph import Untraceable
from bfcheck.stan.tracing.tracer import Tracer


def measure_engine(model: StanModel, data: Data, fitted: Sequence[Data]) -> EngineMeasurement:
    """`fitted` are draws from the posterior."""
    bound, points = model.with_all_constants().bind(data, 1), fitted[:3]
    try:
        tracer = Tracer(model.source, model.conform(data), ())
        traced = [tracer.trace(each).constant for each in points]
    except (Untraceable, Rejected) as problem:
        return EngineMeasurement(obstacle=problem.args[0])
    if np.allclose(traced, [bound.log_density_at(each, jacobian=False) for each in points]):
        return EngineMeasurement(agreed=len(points), obstacle="it could not be fitted")
    return EngineMeasurement(obstacle="the two evaluators differ")
