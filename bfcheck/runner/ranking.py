"""What is ranked in one simulation: parameters, the joint log density and `quantities`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bfcheck.arrays import Data, Floats, Variables
from bfcheck.errors import FitError, InputError
from bfcheck.heartbeat import announce
from bfcheck.records.simulation import JOINT_DENSITY
from bfcheck.runner.fitting import Fit
from bfcheck.runner.plan import Plan
from bfcheck.runner.recipes import audited_program
from bfcheck.runner.seeds import fit_seed, stream
from bfcheck.runner.session import Session
from bfcheck.simulate.base import Draw
from bfcheck.spec.files import as_data
from bfcheck.spec.hooks import Hook
from bfcheck.stats.mixture_ranks import rank_all


def rank(
    session: Session, plan: Plan, draw: Draw, fits: Sequence[Fit], log_posterior: Floats, index: int
) -> tuple[dict[str, float], dict[str, float]]:
    """Model-averaged ranks, and those under the true model alone."""
    audit = session.audit
    if not any(plan.tested) and not audit.spec.quantities:
        return {}, {}
    posteriors: list[Variables] = [fit.draws for fit in fits] or [{} for _ in audit.models]
    draws = [
        {name: each[name] for name in names if name in each}
        for each, names in zip(posteriors, plan.tested, strict=True)
    ]
    # The hook gets nothing of the truth that it cannot have of the draws.
    parameters = _true_values(draw.parameters, without_density(draws[draw.model]))
    truth = dict(parameters)
    if JOINT_DENSITY in plan.tested[draw.model]:
        truth[JOINT_DENSITY] = _density_of_truth(session, draw, parameters, index)
    if audit.spec.quantities:
        hook = session.hook(audit.spec.quantities)
        announce(f"`{hook.name}`", session.timeout)
        for model, posterior, table in zip(audit.models, posteriors, draws, strict=True):
            count = len(posterior.get(JOINT_DENSITY, [0]))
            table |= derived(
                hook, model.name, model.data | draw.generated, without_density(posterior), count
            )
        true_model = audit.models[draw.model]
        try:
            truth |= derived(hook, true_model.name, true_model.data | draw.generated, parameters, 1)
        except InputError as error:
            fix = (
                "It is also called on the true values, which are: "
                f"{', '.join(parameters) or 'none'}."
            )
            raise InputError(error.why, error.file, error.line, fix) from None
    return rank_all(
        truth, draws, draw.model, log_posterior, stream(plan.design.seed, "ranks", index)
    )


def without_density(draws: Variables) -> Variables:
    return {name: values for name, values in draws.items() if name != JOINT_DENSITY}


def _density_of_truth(session: Session, draw: Draw, parameters: Variables, index: int) -> Floats:
    audit, model = session.audit, session.audit.models[draw.model]
    seed, data = fit_seed(audit.spec.seed, model.name, index), model.data | draw.generated
    bound = session.bind(audited_program(audit, model), data, seed, f"fitting {model.name}")
    values = {name: each[0] for name, each in parameters.items()}
    return np.array([bound.log_density_at(values, jacobian=True)])


def _true_values(parameters: Data, like: Variables) -> Variables:
    """The simulator's values as one draw, shaped like the fitted ones."""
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


def derived(hook: Hook, model: str, data: Data, draws: Mapping[str, Any], count: int) -> Variables:
    """The user's `quantities`, each with `count` draws."""
    given = hook(model, as_data(data), {name: np.array(values) for name, values in draws.items()})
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
