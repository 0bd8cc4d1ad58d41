"""Checks that each prior and likelihood of a PyMC model integrates to 1."""

from collections.abc import Iterator, Mapping, Sequence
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


class MassChecks:
    def __init__(self, density: PymcDensity, draws: Sequence[Mapping[str, Any]], seed: int) -> None:
        self._density, self._model, self._draws, self._seed = density, density.model, draws, seed
        self.warnings: list[str] = []
        self.notes: list[str] = []
        self.lacking: list[Evidence] = []
        """The log mass of each of PyMC's own distributions that PyMC does not normalise."""

    def check_prior(self, variable: Any) -> None:
        name, op, model = variable.name, variable.owner.op, self._model
        flat = (pymc.Flat.rv_type, pymc.HalfFlat.rv_type, pymc.ICAR.rv_type)
        if any(isinstance(each, flat) for each in _distributions_in(variable, model)):
            self.warnings.append(
                f"the prior of `{name}` is flat or improper, so the log evidence is arbitrary"
            )
            return
        transform = model.rvs_to_transforms[variable]
        is_default = type(transform) is type(_default_transform(op, variable))
        is_pymcs_own = is_default and not _is_custom(variable, model)
        if is_pymcs_own and not op.ndim_supp:
            return
        may_be_gaussian = is_pymcs_own and not transform
        if not (may_be_gaussian and self._check_gaussian(variable, self._draws[0][name])):
            self._check_mass(variable, is_pymcs_own)

    def check_likelihood(self, variable: Any) -> bool:
        """Returns whether it could be checked, or needs no check."""
        if _is_custom(variable, self._model):
            return False
        if variable.owner.op.ndim_supp and variable.dtype.startswith("float"):
            return self._check_gaussian(variable, self._model.rvs_to_values[variable].eval())
        return True

    def _correct(self, name: str, mass: Evidence) -> None:
        self.lacking.append(mass)
        self.notes.append(
            f"PyMC's density of `{name}` has log mass {mass.estimate:.2f}, not 0. The estimate is "
            "corrected for that."
        )

    def _conditional(self, variable: Any, draw: Mapping[str, Any]) -> Any:
        """Returns the variable with all others fixed at the draw, or as observed."""
        model = self._model
        given = {each: pt.constant(draw[each.name], dtype=each.dtype) for each in model.free_RVs}
        given |= {each: model.rvs_to_values[each] for each in model.observed_RVs}
        del given[variable]
        parents = given.keys() & ancestors([variable], blockers=given)
        return graph_replace(variable, {each: given[each] for each in parents}, strict=False)

    def _check_gaussian(self, variable: Any, value: Floats) -> bool:
        """Returns whether the density is Gaussian. Its mass is then exact, without random draws."""
        masses = []
        for draw in self._draws:
            if (mass := gaussian_log_mass(self._conditional(variable, draw), value)) is None:
                return False
            masses.append(mass)
        if np.ptp(masses) > _ROUNDING:
            self.warnings.append(
                f"PyMC's density of `{variable.name}` has a mass that depends on other parameters, "
                "so the draws and the log evidence are those of another model"
            )
        elif abs(masses[0]) > _ROUNDING:
            self._correct(variable.name, Evidence(estimate=masses[0], mcse=0))
        return True

    def _check_mass(self, variable: Any, is_pymcs_own: bool) -> None:
        name = variable.name
        try:
            points = self._prior_points(variable)
            mass = self._log_mass(variable, points) if len(points) >= _FEWEST else None
        except (NotImplementedError, FitError):
            self.notes.append(f"Whether the prior of `{name}` integrates to 1 was not checked.")
            return
        if mass and abs(mass.estimate) < _NEGLIGIBLE + 4 * (mass.mcse or 0):
            return
        if mass and is_pymcs_own:
            self._correct(name, mass)
            return
        size = f"log mass {mass.estimate:.2f}, not 0," if mass else "a log mass far below 0,"
        message = (
            f"the prior of `{name}` has {size} and the log evidence is off by as much. A transform "
            "such as `ordered` cuts a prior off, and does not renormalise it"
        )
        if self._model.potentials:
            message += ". This holds unless a potential makes up for it"
        self.warnings.append(message)

    def _prior_points(self, variable: Any) -> Floats:
        """Returns points that differ from a draw in this variable, where its transform reaches."""
        density, draw, name = self._density, self._draws[0], variable.name
        values = pymc.draw(self._conditional(variable, draw), _DRAWS, random_seed=self._seed)
        own, points = density.slices[name], np.tile(density.unconstrain(draw), (_DRAWS, 1))
        points[:, own] = [density.unconstrain({**draw, name: each})[own] for each in values]
        return points[np.isfinite(points).all(axis=1)]

    def _log_mass(self, variable: Any, points: Floats) -> Evidence:
        own, term = self._density.slices[variable.name], self._density.variables.index(variable)

        def log_prior(values: Floats) -> Floats:
            whole = np.tile(points[0], (len(values), 1))
            whole[:, own] = values
            return self._density.terms(whole)[:, term]

        values, at_values = points[np.newaxis, :, own], log_prior(points[:, own])[np.newaxis]
        rng = np.random.default_rng([self._seed, term])
        mass = bridge(values, at_values, log_prior, rng).evidence
        if unlike_density(values, at_values, log_prior):
            raise FitError("PyMC's random draws do not follow its density")
        return mass


def check_masses(density: PymcDensity, draws: Sequence[Mapping[str, Any]], seed: int) -> MassChecks:
    """`draws` are a few from the posterior, which give each distribution its parameters."""
    checks, model = MassChecks(density, draws, seed), density.model
    for variable in density.variables:
        checks.check_prior(variable)
    if unchecked := [f"`{x.name}`" for x in model.observed_RVs if not checks.check_likelihood(x)]:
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
