"""A mixed model's density over its hyperparameters and the standard values of its effects."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bfcheck.base.arrays import Floats, Ints
from bfcheck.base.errors import FitError
from bfcheck.models.effects.forms import ONE
from bfcheck.models.effects.priors import normal_factors
from bfcheck.models.effects.structure import Effects
from bfcheck.models.problem import Problem
from bfcheck.models.stan import StanModel
from bfcheck.stan.language.coordinates import parameter_of
from bfcheck.stan.rewrites.editing import only_declarations, without_blocks

_RESOLVED = 1e-6
"""Below this scale, relative to its value, rounding spoils the prior of a centred effect."""
_TRIALS = 8
_MOST_LEVELS = 40


class Given(NamedTuple):
    """Draws of the hyperparameters, on the unconstrained scale."""

    points: Floats
    products: Floats

    def take(self, rows: Ints) -> "Given":
        return Given(self.points[rows], self.products[rows])


class Standardised:
    """Raises `FitError` unless the engine confirms the normal priors that were read."""

    def __init__(self, problem: Problem, effects: Effects) -> None:
        model, self.effects, self.bound = problem.model, effects, problem.bind()
        assert isinstance(model, StanModel)
        self._declared = model.bind_quickly(only_declarations(model.source), problem.data)
        is_normal = dict(zip(effects.variable_numbers, effects.is_normal, strict=True))
        normal = [name for at, name in enumerate(effects.variables) if is_normal[at]]
        priors, factors = normal_factors(model.factorisation), model.factorisation.factors
        dropped = [factor for name in normal for factor in priors[name]]
        rest = model.factorisation.keeping([each for each in factors if each not in dropped])
        self._rest = model.bind_quickly(without_blocks(rest, "generated quantities"), problem.data)
        coordinates = self.bound.coordinates()
        self._owners = owners = np.array([parameter_of(each) for each in coordinates])
        self.of_effects = np.concatenate([self._columns_of(name) for name in effects.variables])
        self.of_hyperparameters = np.setdiff1d(np.arange(owners.size), self.of_effects)
        self.names = [coordinates[at] for at in self.of_hyperparameters]
        declared = model.factorisation.flow.parameters
        self.is_log = np.array([[*declared[x].bounds] == ["lower"] for x in owners])[
            self.of_hyperparameters
        ]
        entries, ones = effects.coordinates, np.ones(effects.coordinates.rows.size)
        places, shape = np.arange(ones.size), (ones.size, effects.size + 1)
        self._into_rows = sparse.csr_array((ones, (places, entries.rows)), shape)
        self._into_columns = sparse.csr_array((ones, (places, entries.columns % shape[1])), shape)
        self._shift = 0.0

    def _columns_of(self, name: str) -> Ints:
        """Measures which coordinate each element has, since engines order arrays differently."""
        own = np.flatnonzero(self._owners == name)
        points = np.zeros((3, self._owners.size))
        points[1, own], points[2, own] = 1, np.arange(own.size)
        base, unit, counted = self._declared.variables(points)[name].reshape(3, -1)
        with np.errstate(all="ignore"):
            order = np.round((counted - base) / (unit - base))
        if not np.array_equal(np.sort(order), np.arange(own.size)):
            raise FitError(f"the coordinates of `{name}` could not be found")
        return own[order.astype(int)]

    def confirm(self, centre: Floats, standard: Floats) -> None:
        """Compares the two forms of the density near a point of the posterior."""
        rng = np.random.default_rng(0)
        given = self.given(centre + 0.01 * rng.normal(size=(_TRIALS, centre.size)))
        values = standard * (1 + 0.01 * rng.normal(size=(_TRIALS, standard.size)))
        points = self.points(given, values)
        whole = self.bound.log_density(points) + self.log_volume(given)
        with np.errstate(invalid="ignore"):
            gaps = (whole - self._from_rest(given, values, points))[np.isfinite(whole)]
        if gaps.size < 2 or not np.ptp(gaps) < 1e-5 + 1e-9 * np.abs(whole).min():
            raise FitError("the priors of its effects were misread")
        self._shift += float(gaps.mean())  # The constants that `~` drops.

    def given(self, hyperparameters: Floats) -> Given:
        points = np.zeros((len(hyperparameters), self._owners.size))
        points[:, self.of_hyperparameters] = hyperparameters
        products = self.effects.products_at(self._declared.variables(points), len(points))
        return Given(hyperparameters, products)

    @np.errstate(all="ignore")
    def points(self, given: Given, standard: Floats) -> Floats:
        """Returns the engine's coordinates."""
        points = np.empty((len(standard), self._owners.size))
        points[:, self.of_hyperparameters] = given.points
        points[:, self.of_effects] = self._effects(given, standard)
        return points

    def _effects(self, given: Given, standard: Floats) -> Floats:
        entries = self.effects.coordinates
        factors = np.where(entries.columns == ONE, 1, standard[:, entries.columns])
        return (entries.values(given.products) * factors @ self._into_rows)[:, :-1]

    @np.errstate(all="ignore")
    def at_points(self, points: Floats) -> tuple[Given, Floats]:
        """Returns the hyperparameters and standard values. Each pass settles one more level."""
        given, wanted = self.given(points[:, self.of_hyperparameters]), points[:, self.of_effects]
        scales = np.where(self.effects.is_standardised, 1, self._scales(given))
        standard = np.zeros(wanted.shape)
        for _ in range(_MOST_LEVELS):
            left = wanted - self._effects(given, standard)
            left[np.abs(left) <= 1e-14 * np.abs(wanted)] = 0
            if not np.nan_to_num(left).any():
                break
            standard += left / scales
        return given, standard

    def _scales(self, given: Given) -> Floats:
        entries = self.effects.scales
        scales = np.zeros((len(given.points), self.effects.size))
        scales[:, entries.rows] = entries.values(given.products)
        return scales

    @np.errstate(all="ignore")
    def log_volume(self, given: Given) -> Floats:
        """Returns the log Jacobian of the engine's coordinates by the standard values."""
        return np.log(np.abs(self._scales(given))) @ ~self.effects.is_standardised

    @np.errstate(all="ignore")
    def log_density(self, given: Given, standard: Floats, points: Floats) -> Floats:
        """It is the engine's. In a funnel's neck the engine only gives the other factors."""
        values = self.bound.log_density(points) + self.log_volume(given)
        least = _RESOLVED * np.maximum(
            np.abs(points[:, self.of_effects]), self.effects.is_standardised
        )
        narrow = np.flatnonzero((np.abs(self._scales(given)) <= least + 1e-150).any(axis=1))
        if narrow.size:
            values[narrow] = self._from_rest(given.take(narrow), standard[narrow], points[narrow])
        return np.where(np.isfinite(values), values, -np.inf)

    def _from_rest(self, given: Given, standard: Floats, points: Floats) -> Floats:
        effects = self.effects
        prior = -(standard**2 + math.log(2 * math.pi)) @ effects.is_normal / 2
        declared = np.log(np.abs(self._scales(given)[:, effects.is_standardised])).sum(axis=1)
        return self._rest.log_density(points) + prior - declared + self._shift

    @np.errstate(all="ignore")
    def slopes(self, given: Given, standard: Floats) -> Floats:
        """Returns the gradient by the standard values of all but their normal priors."""
        entries = self.effects.coordinates
        by_effects = self._rest.gradient(self.points(given, standard))[:, self.of_effects]
        parts = entries.values(given.products) * by_effects[:, entries.rows]
        return (parts @ self._into_columns)[:, :-1]
