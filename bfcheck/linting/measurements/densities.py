"""Compares a model's density with its simulator's, and with itself when `~` keeps its constants."""

import math

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError
from bfcheck.linting.linted_model import Probe
from bfcheck.linting.measurements.points import finite_point
from bfcheck.parallel.heartbeat import announce
from bfcheck.simulate.base import Draw
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.seeds import hook_stream
from bfcheck.simulate.session import Session
from bfcheck.stan.engines.dropped_otherwise import first_constant_mismatch
from bfcheck.stan.rewrites.constants import has_other_constants

_PROBES = 24
_PROBES_OF_CONSTANTS = 3


def drops_constants(plan: Plan) -> bool:
    """Whether the density that the audit tests may differ from the one with all constants."""
    return plan.constants == "dropped" and any(
        has_other_constants(model.source) for model in plan.stan_models
    )


def probe_count(plan: Plan, draw: Draw) -> int:
    """Returns how many data sets to probe from the model that gave this draw."""
    if draw.log_density is not None:
        return _PROBES
    return _PROBES_OF_CONSTANTS if drops_constants(plan) else 0


def probe_data(session: Session, data: list[Data]) -> Probe:
    """Measures the constants that each model drops on the data given for it."""
    models = enumerate(data) if drops_constants(session.plan) else ()
    return Probe({}, None, [dropped_constant(session, own, at) for at, own in models])


def probe_simulation(session: Session, task: tuple[int, int]) -> Probe:
    """Measures on one fresh data set. The task is its true model and its number."""
    plan, (index, number) = session.plan, task
    draw = session.mixture(hook_stream(plan.seed, "lint", index, number)).accepted(index)
    models = len(plan.models) if number < _PROBES_OF_CONSTANTS else 0
    dropped = probe_data(session, [draw.generated] * models).dropped
    if draw.log_density is None:
        return Probe({}, None, dropped)
    candidate, model = plan.models[index], plan.stan_models[index]
    if not model.parameters.keys() <= draw.parameters.keys():
        return Probe(draw.generated, None, dropped, lacks_parameters=True)
    announce(f"evaluating {candidate.name}", plan.timeout)
    bound = model.with_all_constants().bind(candidate.data | draw.generated, 1)
    value = bound.log_density_at(draw.parameters, jacobian=False)
    if math.isinf(value) and math.isinf(draw.log_density):
        raise FitError("both densities underflow")
    return Probe(draw.generated, value - draw.log_density, dropped)


def dropped_constant(session: Session, data: Data, index: int) -> float | None:
    """Returns a model's log density as written, less the one with all constants.

    The data override the model's fixed data. It returns None if the density is nowhere finite,
    or if the engine cannot tell what Stan drops.
    """
    candidate, model = session.plan.models[index], session.plan.stan_models[index]
    if not has_other_constants(model.source):
        return 0.0
    sources = [each.source for each in session.plan.stan_models]
    if model.engine == "embedded" and first_constant_mismatch(sources):
        return None
    announce(f"evaluating {candidate.name}", session.plan.timeout)
    full, written = (
        each.bind(candidate.data | data, 1) for each in (model.with_all_constants(), model)
    )
    if (point := finite_point(full)) is None:
        return None
    return float(written.log_density(point[np.newaxis])[0] - full.log_density(point[np.newaxis])[0])
