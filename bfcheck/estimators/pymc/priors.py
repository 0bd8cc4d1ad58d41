"""Checks that each prior of a PyMC model integrates to 1."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pymc
import pytensor.tensor as pt
from pymc.distributions.transforms import _default_transform
from pytensor.graph import ancestors, graph_replace

from bfcheck.arrays import Floats
from bfcheck.errors import FitError
from bfcheck.estimators.from_draws import unlike_density
from bfcheck.estimators.pymc.density import PymcDensity
from bfcheck.evidence.bridge import bridge
from bfcheck.records.evidence import Evidence

_DRAWS, _FEWEST = 4000, 400
_NEGLIGIBLE = 0.02


@dataclass
class PriorChecks:
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    lacking: list[Evidence] = field(default_factory=list)
    """The log mass of each of PyMC's own distributions that PyMC does not normalise."""


def check_priors(density: PymcDensity, draw: Mapping[str, Any], seed: int) -> PriorChecks:
    """`draw` is one from the posterior, which gives each prior its parameters."""
    checks, model = PriorChecks(), density.model
    for variable in density.variables:
        name, op, transform = variable.name, variable.owner.op, model.rvs_to_transforms[variable]
        is_custom = "CustomDist" in type(op).__name__ or "CustomSymbolic" in type(op).__name__
        is_default = type(transform) is type(_default_transform(op, variable))
        if _has_flat_part(variable, density):
            checks.warnings.append(
                f"the prior of `{name}` is flat or improper, so the log evidence is arbitrary"
            )
        elif is_custom or not is_default or (transform and op.ndim_supp):
            _check_mass(checks, density, variable, draw, seed, is_default and not is_custom)
    if model.potentials:
        names = ", ".join(f"`{each.name}`" for each in model.potentials)

        checks.notes.append(
            f"The potential {names} was taken as it is. Whether the prior and the likelihood "
            "integrate to 1 with it was not checked."
        )
    return checks


def _has_flat_part(variable: Any, density: PymcDensity) -> bool:
    others = [each for each in density.variables if each is not variable]
    flat = (pymc.Flat.rv_type, pymc.HalfFlat.rv_type, pymc.ICAR.rv_type)
    parts = (each for each in ancestors([variable], blockers=others) if each not in others)
    return any(each.owner and isinstance(each.owner.op, flat) for each in parts)


def _check_mass(
    checks: PriorChecks,
    density: PymcDensity,
    variable: Any,
    draw: Mapping[str, Any],
    seed: int,
    is_pymcs_own: bool,
) -> None:
    name = variable.name
    try:
        points = _prior_points(density, variable, draw, seed)
        mass = _log_mass(density, variable, points, seed) if len(points) >= _FEWEST else None
    except (NotImplementedError, FitError):
        checks.notes.append(f"Whether the prior of `{name}` integrates to 1 was not checked.")
        return
    if mass and abs(mass.estimate) < _NEGLIGIBLE + 4 * (mass.mcse or 0):
        return
    if mass and is_pymcs_own:
        checks.lacking.append(mass)
        checks.notes.append(
            f"PyMC's density of `{name}` has log mass {mass.estimate:.2f}, not 0. The estimate is "
            "corrected for that."
        )
        return
    size = f"log mass {mass.estimate:.2f}, not 0," if mass else "a log mass far below 0,"
    message = (
        f"the prior of `{name}` has {size} and the log evidence is off by as much. A transform "
        "such as `ordered` cuts a prior off, and does not renormalise it"
    )
    if density.model.potentials:
        message += ". This holds unless a potential makes up for it"
    checks.warnings.append(message)


def _prior_points(
    density: PymcDensity, variable: Any, draw: Mapping[str, Any], seed: int
) -> Floats:
    """Returns points that differ from the draw in this variable, where its transform reaches."""
    given = {
        each: pt.constant(draw[each.name], dtype=each.dtype)
        for each in density.variables
        if each is not variable
    }
    conditional = graph_replace(variable, given, strict=False)
    values = pymc.draw(conditional, _DRAWS, random_seed=seed)
    own, points = density.slices[variable.name], np.tile(density.unconstrain(draw), (_DRAWS, 1))
    points[:, own] = [density.unconstrain({**draw, variable.name: each})[own] for each in values]
    return points[np.isfinite(points).all(axis=1)]


def _log_mass(density: PymcDensity, variable: Any, points: Floats, seed: int) -> Evidence:
    own, term = density.slices[variable.name], density.variables.index(variable)

    def log_prior(values: Floats) -> Floats:
        whole = np.tile(points[0], (len(values), 1))
        whole[:, own] = values
        return density.terms(whole)[:, term]

    values, at_values = points[np.newaxis, :, own], log_prior(points[:, own])[np.newaxis]
    mass = bridge(values, at_values, log_prior, np.random.default_rng([seed, term])).evidence
    if unlike_density(values, at_values, log_prior):
        raise FitError("PyMC's random draws do not follow its density")
    return mass
