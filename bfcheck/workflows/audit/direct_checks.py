"""What one simulation measures for the direct checks of the evidence, beside the fits."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError, InputError
from bfcheck.estimators.exact_draw import ChainStart
from bfcheck.linting.measurements.densities import dropped_constant, drops_constants
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.simulate.base import Draw
from bfcheck.simulate.derived import DerivedSimulator
from bfcheck.simulate.seeds import hook_stream
from bfcheck.simulate.session import Session


def chain_starts(
    session: Session, tested: Sequence[Sequence[str]], draw: Draw, index: int
) -> dict[int, ChainStart]:
    """Returns the true parameters, and a draw from each other model's prior if a pass needs it."""
    starts = {}
    for at, model in enumerate(session.plan.stan_models):
        is_true = at == draw.model
        needs_scout = bool(model.parameters) and _may_bound_bias(session, draw)
        if JOINT_DENSITY in tested[at] and (is_true or needs_scout):
            # The simulations from that model report a simulator's faults.
            with suppress(InputError, FitError, TypeError, ValueError):
                given = draw.parameters if is_true else _from_prior(session, at, index)
                names = model.parameters.keys() & given.keys()
                starts[at] = ChainStart({x: np.array([given[x]], float) for x in names}, is_true)
    return starts


def dropped_constants(session: Session, draw: Draw) -> list[float]:
    """Measures them on this data set, wherever the other constants can be measured too."""
    models = range(len(session.plan.models))
    if not (drops_constants(session.plan) and _may_bound_bias(session, draw)):
        return []
    try:
        found = [dropped_constant(session, draw.generated, at) for at in models]
    except InputError:
        return [math.nan for _ in models]
    return [math.nan if each is None else each for each in found]


def _may_bound_bias(session: Session, draw: Draw) -> bool:
    derivation = session.plan.derivation
    return draw.log_density is not None or bool(derivation and not derivation.held)


def _from_prior(session: Session, model: int, index: int) -> Data:
    rng = hook_stream(session.plan.seed, "scout", model, index)
    if isinstance(session.simulator, DerivedSimulator):
        return next(session.simulator.parameters(model, rng))
    return session.mixture(rng).draw(model).parameters
