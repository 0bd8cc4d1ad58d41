"""Checks that each prior and likelihood of a PyMC model integrates to 1."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pymc
import pytensor.tensor as pt
from pymc.distributions.custom import CustomDistRV, CustomSymbolicDistRV
from pymc.distributions.distribution import SymbolicRandomVariable
from pymc.distributions.transforms import _default_transform
from pytensor.graph import ancestors, graph_replace
from pytensor.tensor.random.op import RandomVariable

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.base.text import listed
from bfcheck.estimators.from_draws import unlike_density
from bfcheck.estimators.pymc.density import PymcDensity
from bfcheck.estimators.pymc.gaussian import gaussian_log_mass
from bfcheck.evidence.bridge import bridge
from bfcheck.records.evidence import Evidence

_DRAWS, _FEWEST = 4000, 400
_NEGLIGIBLE = 0.02
_ROUNDING = 1e-3


@dataclass
class MassChecks:
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    lacking: list[Evidence] = field(default_factory=list)
    """The log mass of each of PyMC's own distributions that PyMC does not normalise."""

    def correct(self, name: str, mass: Evidence) -> None:
        self.lacking.append(mass)
        self.notes.append(
            f"PyMC's density of `{name}` has log mass {mass.estimate:.2f}, not 0. The estimate is "
            "corrected for that."
        )


def check_masses(density: PymcDensity, draws: Sequence[Mapping[str, Any]], seed: int) -> MassChecks:
    """`draws` are a few from the posterior, which give each distribution its parameters."""
    checks, model = MassChecks(), density.model
    for variable in density.variables:
        _check_prior(checks, density, variable, draws, seed)
    unchecked = []
    for variable in model.observed_RVs:
        if _is_custom(variable, model):
            unchecked.append(f"`{variable.name}`")
        elif variable.owner.op.ndim_supp and variable.dtype.startswith("float"):
            observed = model.rvs_to_values[variable].eval()
            if not _check_gaussian(checks, density, variable, draws, observed):
                unchecked.append(f"`{variable.name}`")
    if unchecked:
        checks.notes.append(
            f"Whether the likelihood of {listed(unchecked)} integrates to 1 was not checked."
        )
    if model.potentials:
        names = ", ".join(f"`{each.name}`" for each in model.potentials)
        checks.notes.append(
            f"The potential {names} was taken as it is. Whether the prior and the likelihood "
            "integrate to 1 with it was not checked."
        )
    return checks


def _check_prior(
    checks: MassChecks,
    density: PymcDensity,
    variable: Any,
    draws: Sequence[Mapping[str, Any]],
    seed: int,
) -> None:
    name, op, model = variable.name, variable.owner.op, density.model
    flat = (pymc.Flat.rv_type, pymc.HalfFlat.rv_type, pymc.ICAR.rv_type)
    if any(isinstance(each, flat) for each in _distributions_in(variable, model)):
        checks.warnings.append(
            f"the prior of `{name}` is flat or improper, so the log evidence is arbitrary"
        )
        return
    transform = model.rvs_to_transforms[variable]
    is_default = type(transform) is type(_default_transform(op, variable))
    is_pymcs_own = is_default and not _is_custom(variable, model)
    if is_pymcs_own and not op.ndim_supp:
        return
    may_be_gaussian = is_pymcs_own and not transform
    if not (may_be_gaussian and _check_gaussian(checks, density, variable, draws, draws[0][name])):
        _check_mass(checks, density, variable, draws[0], seed, is_pymcs_own)


def _distributions_in(variable: Any, model: Any) -> Iterator[Any]:
    """Yields its own, and those that it mixes, truncates or censors."""
    others = [each for each in model.basic_RVs if each is not variable]
    for part in ancestors([variable], blockers=others):
        op = part.owner.op if part.owner and part not in others else None
        if isinstance(op, RandomVariable | SymbolicRandomVariable):
            yield op
            yield from filter(None, [getattr(op, "base_rv_op", None)])


def _is_custom(variable: Any, model: Any) -> bool:
    """Whether any of its density was written outside PyMC, whatever that is called."""
    return any(
        isinstance(op, CustomDistRV | CustomSymbolicDistRV)
        or not type(op).__module__.startswith(("pymc.", "pytensor."))
        for op in _distributions_in(variable, model)
    )


def _conditional(density: PymcDensity, variable: Any, draw: Mapping[str, Any]) -> Any:
    """Returns the variable with all others fixed at the draw, or as observed."""
    model = density.model
    given = {each: pt.constant(draw[each.name], dtype=each.dtype) for each in density.variables}
    given |= {each: model.rvs_to_values[each] for each in model.observed_RVs}
    del given[variable]
    parents = given.keys() & ancestors([variable], blockers=given)
    return graph_replace(variable, {each: given[each] for each in parents}, strict=False)


def _check_gaussian(
    checks: MassChecks,
    density: PymcDensity,
    variable: Any,
    draws: Sequence[Mapping[str, Any]],
    value: Floats,
) -> bool:
    """Returns whether the density is Gaussian. Its mass is then exact, without random draws."""
    masses = []
    for draw in draws:
        if (mass := gaussian_log_mass(_conditional(density, variable, draw), value)) is None:
            return False
        masses.append(mass)
    if np.ptp(masses) > _ROUNDING:
        checks.warnings.append(
            f"PyMC's density of `{variable.name}` has a mass that depends on other parameters, so "
            "the draws and the log evidence are those of another model"
        )
    elif abs(masses[0]) > _ROUNDING:
        checks.correct(variable.name, Evidence(estimate=masses[0], mcse=0))
    return True


def _check_mass(
    checks: MassChecks,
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
        checks.correct(name, mass)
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
    values = pymc.draw(_conditional(density, variable, draw), _DRAWS, random_seed=seed)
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
