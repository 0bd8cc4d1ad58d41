"""The log evidence of a PyMC model, after checking that the draws are its own."""

import math
from typing import Any

import numpy as np
import pymc

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import InputError
from bfcheck.estimators.from_draws import estimate, is_same_density, unlike_density
from bfcheck.estimators.pymc import bambi
from bfcheck.estimators.pymc.density import PymcDensity
from bfcheck.estimators.pymc.masses import check_masses
from bfcheck.inputs.draws import FEWEST_DRAWS
from bfcheck.records.evidence import Evidence

_GIVE_OWN_MODEL = (
    "Give the model that was sampled, with the same data. For Bambi, give the `bambi.Model`."
)


def bridge_pymc(idata: Any, model: Any, *, method: str, seed: int) -> Evidence:
    posterior, notes = _group(idata, "posterior"), []
    if posterior is None:
        why = "`idata` holds no posterior draws"
        raise InputError(why, fix="Give what `pm.sample()` returned, and then the model.")
    if bambi.is_bambi(model):
        if model.auto_scale:
            notes.append(bambi.AUTOMATIC_PRIORS)
        posterior, model = bambi.as_sampled(posterior, model)
    _refuse_unsuited(model, posterior)
    density, draws = PymcDensity(model), _draws(posterior, model)
    points = _unconstrained(density, draws)
    values = density.log_density(points.reshape(-1, points.shape[2])).reshape(points.shape[:2])
    statistics = _group(idata, "sample_stats") or {}
    stored = np.asarray(next((statistics[x] for x in ("lp", "logp") if x in statistics), []))
    has_record = stored.shape == values.shape
    # Some samplers keep the potential energy, which is minus the log density.
    if not np.isfinite(values).all() or (
        has_record and not any(is_same_density(values, sign * stored) for sign in (1, -1))
    ):
        raise InputError("these draws are not from this model's density", fix=_GIVE_OWN_MODEL)
    divergences = int(statistics["diverging"].sum()) if "diverging" in statistics else 0
    found = estimate(points, values, density.log_density, method, seed, divergences)
    first, last = ({name: each[at, at] for name, each in draws.items()} for at in (0, -1))
    masses = check_masses(density, (first, last), seed)
    warnings = [] if has_record else unlike_density(points, values, density.log_density)
    return found.model_copy(
        update={
            "estimate": found.estimate - sum(each.estimate for each in masses.lacking),
            "mcse": math.hypot(*(each.mcse or 0 for each in (found, *masses.lacking))),
            "own_warnings": warnings + masses.warnings,
            "notes": notes + masses.notes,
        }
    )


def _group(idata: Any, name: str) -> Any:
    """ArviZ has held its groups as data sets, and as nodes of a tree."""
    group: Any = getattr(idata, name, None)
    return group.to_dataset() if hasattr(group, "to_dataset") else group


def _refuse_unsuited(model: Any, posterior: Any) -> None:
    if not isinstance(model, pymc.Model):
        why = f"`model` is a {type(model).__name__}, not a PyMC or Bambi model"
        raise InputError(why, fix="Call `bridge_sample_pymc(idata, model)`.")
    if not model.free_RVs:
        raise InputError("this model has no parameters", fix="Its log evidence is its `logp`.")
    for variable in model.free_RVs:
        if not variable.dtype.startswith("float"):
            why = f"`{variable.name}` is discrete, and bridge sampling needs continuous parameters"
            raise InputError(why, fix="Sum it out of the model, as `pm.Mixture` does.")
        if isinstance(variable.owner.op, pymc.Censored.rv_type):
            why = f"the censored prior of `{variable.name}` has point masses, and so no density"
            raise InputError(why, fix="Sample the uncensored variable, and clip that.")
        if variable.name not in posterior:
            why = f"the model has the parameter `{variable.name}`, and the draws do not"
            raise InputError(why, fix=f"{_GIVE_OWN_MODEL} Sample without `var_names`.")
    if posterior.sizes.get("draw", 0) < FEWEST_DRAWS or "chain" not in posterior.sizes:
        raise InputError("there are too few draws", fix="Give whole chains, with thousands in all.")


def _draws(posterior: Any, model: Any) -> dict[str, Floats]:
    """Returns each variable as [chain, draw, ...], with the other axes in the model's order."""
    found = {}
    for name in (each.name for each in model.free_RVs):
        dims = tuple(model.named_vars_to_dims.get(name) or ())
        order = dims if set(dims) <= set(posterior[name].dims) else ()
        found[name] = posterior[name].transpose("chain", "draw", ..., *order).to_numpy()
    return found


def _unconstrained(density: PymcDensity, draws: dict[str, Floats]) -> Floats:
    shape = next(iter(draws.values())).shape[:2]
    try:
        points = np.array([
            density.unconstrain({name: each[at] for name, each in draws.items()})
            for at in np.ndindex(shape)
        ])  # fmt: skip
    except (TypeError, ValueError, AssertionError):
        points = np.empty((0, 0))
    if points.shape[1] != density.size:
        raise InputError("the draws have other shapes than the model", fix=_GIVE_OWN_MODEL)
    return points.reshape(*shape, -1)
