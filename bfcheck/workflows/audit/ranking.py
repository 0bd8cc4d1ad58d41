"""The ranks of one simulation's true values: of parameters, the log density and `quantities`."""

from collections.abc import Mapping, Sequence

import numpy as np

from bfcheck.base.arrays import Data, Floats, Variables
from bfcheck.base.errors import FitError, InputError
from bfcheck.inputs.audit import Candidate
from bfcheck.inputs.files import as_data
from bfcheck.inputs.hooks import Hook
from bfcheck.parallel.heartbeat import announce
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.simulate.base import Draw
from bfcheck.simulate.plan import Plan
from bfcheck.simulate.seeds import fit_seed, stream
from bfcheck.simulate.session import Session
from bfcheck.stats.ranks import rank_all


def rank_true_values(
    session: Session,
    tested: Sequence[Sequence[str]],
    draw: Draw,
    posteriors: Sequence[Variables],
    log_posterior: Floats,
    index: int,
) -> tuple[dict[str, float], dict[str, float]]:
    """Returns the ranks among the model-averaged draws, and among the true model's alone.

    `tested`, `posteriors` and `log_posterior` are by model. There may be no posteriors at all.
    """
    plan = session.plan
    if not any(tested) and not plan.quantities:
        return {}, {}
    posteriors = posteriors or [{} for _ in plan.models]
    draws = [
        {name: each[name] for name in names if name in each}
        for each, names in zip(posteriors, tested, strict=True)
    ]
    # The hook gets only those true values of which it also gets draws.
    parameters = _true_values(draw.parameters, without_density(draws[draw.model]))
    truth = dict(parameters)
    if JOINT_DENSITY in tested[draw.model]:
        truth[JOINT_DENSITY] = _density_of_truth(plan, draw, parameters, index)
    if plan.quantities:
        hook = session.hook(plan.quantities)
        announce(f"`{hook.name}`", plan.timeout)
        for candidate, posterior, table in zip(plan.models, posteriors, draws, strict=True):
            count = len(posterior.get(JOINT_DENSITY, [0]))
            table |= derived_quantities(hook, candidate, draw, without_density(posterior), count)
        try:
            truth |= derived_quantities(hook, plan.models[draw.model], draw, parameters, 1)
        except InputError as error:
            given = ", ".join(parameters) or "none"
            fix = f"It is also called on the true values, which are: {given}."
            raise InputError(error.why, error.file, error.line, fix) from None
    return rank_all(
        _relabelled(plan.models[draw.model], truth),
        list(map(_relabelled, plan.models, draws)),
        draw.model,
        log_posterior,
        stream(plan.seed, "ranks", index),
    )


def _relabelled(candidate: Candidate, variables: Variables) -> Variables:
    info = candidate.stan and candidate.stan.brms
    return info.relabelled(variables) if info and info.terms else variables


def scalar_true_values(plan: Plan, draw: Draw) -> dict[str, float]:
    """Returns the true parameters that are single numbers, as each coefficient of brms's is."""
    arrays = {
        name: np.array([value], float)
        for name, value in draw.parameters.items()
        if isinstance(value, int | float)
        or (isinstance(value, np.ndarray) and value.dtype.kind in "iuf")
    }
    named = _relabelled(plan.models[draw.model], arrays)
    return {name: each.item() for name, each in named.items() if each.size == 1}


def without_density(draws: Variables) -> Variables:
    return {name: values for name, values in draws.items() if name != JOINT_DENSITY}


def _density_of_truth(plan: Plan, draw: Draw, parameters: Variables, index: int) -> Floats:
    candidate = plan.models[draw.model]
    announce(f"fitting {candidate.name}", plan.timeout)
    seed = fit_seed(plan.seed, candidate.name, index)
    bound = plan.fitted[draw.model].program.bind(candidate.data | draw.generated, seed)
    values = {name: each[0] for name, each in parameters.items()}
    return np.array([bound.log_density_at(values, jacobian=True)])


def _true_values(parameters: Data, like: Variables) -> Variables:
    """Returns the simulator's values as one draw, shaped like the fitted ones."""
    truth = {}
    for name in like:
        if name not in parameters:
            raise FitError(f"the simulator gives the parameter `{name}` in some simulations only")
        try:
            value = np.asarray(parameters[name], dtype=float)
        except (TypeError, ValueError):
            raise FitError(f"the simulator's parameter `{name}` is not numeric") from None
        shape = like[name].shape[1:]
        if value.squeeze().shape != like[name][0].squeeze().shape:
            raise FitError(
                f"the simulator gives `{name}` with shape {value.shape}, but Stan's has shape "
                f"{shape}"
            )
        truth[name] = value.reshape(1, *shape)
    return truth


def derived_quantities(
    hook: Hook, candidate: Candidate, draw: Draw, draws: Variables, count: int
) -> Variables:
    """Calls the user's `quantities` on `count` draws, and returns `count` values of each."""
    copies = {name: np.array(values) for name, values in draws.items()}
    given = hook(candidate.name, as_data(candidate.data | draw.generated), copies)
    if not isinstance(given, Mapping):
        raise hook.error(f"returned a {type(given).__name__}", "Return a dict of names and arrays.")
    quantities = {}
    for name, values in given.items():
        try:
            array = np.atleast_1d(np.asarray(values, dtype=float))
            quantities[str(name)] = np.broadcast_to(array, (count, *array.shape[1:]))
        except (TypeError, ValueError):
            why = f"did not give `{name}` as one number, or one array, for each of {count} draws"
            raise hook.error(
                why, "The first axis of every array in `draws` runs over the draws."
            ) from None
    return quantities
