"""The normal distribution that stands for the effects' posterior, given the hyperparameters.

The likelihood is taken as quadratic in the predictors. Its curvature is the engine's, averaged
over draws of the effects at one centre of the hyperparameters. No family is treated apart.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import FitError
from bfcheck.estimators.collapsed.mixing import design_of
from bfcheck.estimators.collapsed.standardised import Given, Standardised
from bfcheck.evidence.collapsed.arrow import Arrow, Mixing, Roots
from bfcheck.evidence.collapsed.skewing import log_stretch, skewed

_STEP = 1e-5
"""Of a finite difference, in posterior SDs."""
_MOST_NEWTON_STEPS, _SETTLED = 30, 0.05
_GRADIENTS, _FEWEST_PAIRS, _MOST_PAIRS = 600, 2, 60
"""The gradients to spend on the curvature, and the pairs of draws to average it over."""
_PAIRS_FOR_SLOPES = 100
_WIDEST = 1e5
"""How far from the centre's an SD or the curvature is followed."""
_NO_CHANGE, _UNSKEWED = 0.02, 1e-6
_MOVED, _MOVED_IN_ONE = 1.0, 3.0
"""The mean squared and the largest move of the centre, in posterior SDs, that need no refit."""
_VALUES_AT_ONCE, _FEWEST_AT_ONCE, _MOST_AT_ONCE = 2_500_000, 10, 1000
_PROBED = 50_000
"""The values in one batch of finite differences."""
_NO_GRADIENT = "its density has no gradient near the posterior"


class Approximation(NamedTuple):
    """For each draw, the standard values are L'⁻¹ (mean + skewed normal values)."""

    roots: Roots
    mean: Floats
    third: Floats
    """The third derivatives of the log density of those values."""


def centre_of(model: Standardised, points: Floats, weights: Floats) -> Floats:
    """An SD's centre is its mean, since its median may be too near 0 for the effects to show."""
    median, high = np.quantile(points, [0.5, 0.98], axis=0, weights=weights, method="inverted_cdf")
    means = np.logaddexp.reduce(
        np.where(weights > 1e-100, points + np.log(weights + 1e-300), -np.inf)
    )
    return np.where(model.is_log, np.minimum(means, high), median)


class Conditional:
    """`start` holds standard values from which to look for the effects' mean at the centre."""

    @np.errstate(all="ignore")
    def __init__(self, model: Standardised, centre: Floats, start: Floats) -> None:
        self.model, self.centre, design = model, centre, design_of(model.effects)
        self.shape, self._at_centre = design.shape, model.given(centre[np.newaxis])
        self._prior, self._rng = model.effects.is_normal * 1.0, np.random.default_rng(0)
        if not np.isfinite(1 / self._at_centre.products[0, design.lone_products]).all():
            raise FitError("a scale of its effects is 0")
        self._rows, self._columns, self._from_products = design.relative_to(
            self._at_centre.products[0]
        )
        self.spread = np.maximum(1, np.abs(start))
        self.mean, self._is_in_border = start, np.isin(range(start.size), self.shape.border)
        self._fixed_noise = self._rng.choice([-1.0, 1.0], start.size)
        self._find_mode()
        model.confirm(centre, self.mean)
        self.is_skewed = self._shows_skew()
        if self.is_skewed:
            self._average()
        self._measure_skew(_PAIRS_FOR_SLOPES if self.is_skewed else _FEWEST_PAIRS)
        self._growth = self._growth_of_curvature()

    @np.errstate(all="ignore")
    def is_far_from(self, centre: Floats, spread: Floats, leeway: float = 1) -> bool:
        """Whether the likelihood's curvature should be measured again, at this other centre."""
        moves = (centre - self.centre) / np.where(self.model.is_log, spread.clip(max=1), spread)
        moves /= leeway
        return bool(np.mean(moves**2) > _MOVED or np.abs(moves).max() > _MOVED_IN_ONE)

    def batches(self, count: int) -> Iterator[slice]:
        """Splits up draws so that their matrices fit in memory."""
        shape = self.shape
        values = shape.border.size**2 + (20 + 5 * shape.blocks.shape[1]) * shape.size
        step = int(np.clip(_VALUES_AT_ONCE // values, _FEWEST_AT_ONCE, _MOST_AT_ONCE))
        return (slice(at, at + step) for at in range(0, count, step))

    @np.errstate(all="ignore")
    def log_marginal(self, hyperparameters: Floats) -> Floats:
        """Returns about their log posterior, from one pair of draws that is the same for all.

        Laplace's approximation would put the SD of a binary outcome's effects far too low.
        """
        model, found = self.model, []
        for rows in self.batches(len(hyperparameters)):
            roots, mean, third = self.given(given := model.given(hyperparameters[rows]))
            heights = -np.log(roots.diagonal).sum(axis=1)
            for noise in (self._fixed_noise, -self._fixed_noise):
                standard = roots.solve_transposed(mean + skewed(noise, third))
                height = model.log_density(given, standard, model.points(given, standard))
                heights += (height + log_stretch(noise, third)) / 2
            found.append(heights)
        return np.nan_to_num(np.concatenate(found), nan=-np.inf, neginf=-np.inf)

    def given(self, given: Given) -> Approximation:
        mixing, weights = self._mixing(given), self._weights(given)
        scaled = mixing._replace(values=mixing.values * np.sqrt(weights))
        roots = Roots(self._curvature, scaled, self._prior)
        linear = mixing.stacked(self.shape.size).T @ np.tile(self._linear, len(weights))
        # One step of Newton's method allows for the other parameters of the likelihood.
        first = roots.solve(weights * linear.reshape(len(weights), -1))
        guess = roots.solve_transposed(first)
        slopes = self.model.slopes(given, guess) - self._prior * guess
        slopes[~np.isfinite(slopes).all(axis=1)] = 0
        mode = first + roots.solve(slopes)
        # A skew grows with the cube of the predictors' spread, and vanishes with an SD.
        spreads = (self._spreads(scaled, roots) / self._spreads_at_centre).clip(-2, 2)
        cubes = spreads**2 * spreads
        mean = mode + self._shift * np.where(self._is_in_border, spreads, cubes)
        return Approximation(roots, mean, self._third * cubes)

    def _spreads(self, mixing: Mixing, roots: Roots) -> Floats:
        own = mixing.rows == mixing.columns
        spreads = np.zeros(roots.diagonal.shape)
        spreads[:, mixing.rows[own]] = mixing.values[:, own]
        return spreads / roots.diagonal

    def _mixing(self, given: Given) -> Mixing:
        values = np.nan_to_num(given.products).clip(-1e150, 1e150) @ self._from_products
        return Mixing(self._rows, self._columns, values.clip(-_WIDEST, _WIDEST))

    def _weights(self, given: Given) -> Floats:
        """Returns the curvature over that at the centre, which for a normal outcome is 1 / σ²."""
        logs = (given.points - self.centre) @ self._growth
        return np.exp(logs.clip(-np.log(_WIDEST), np.log(_WIDEST)))[:, np.newaxis]

    def _repeated(self, count: int) -> Given:
        return self._at_centre.take(np.zeros(count, int))

    def slopes_at_centre(self, standard: Floats) -> Floats:
        return self.model.slopes(self._repeated(len(standard)), standard)

    def _measure(self, draws: Floats) -> None:
        """Sets the curvature to its mean over those draws at which it can be measured."""
        steps, found = _STEP * self.spread, []
        probes = np.vstack([np.zeros(self.shape.size), self.shape.probes() * steps])
        for some in np.array_split(draws, min(len(draws), 1 + len(draws) * probes.size // _PROBED)):
            points = some[:, np.newaxis] + probes
            slopes = self.slopes_at_centre(np.concatenate(points)).reshape(points.shape)
            found += [each[0] - each[1:] for each in slopes if np.isfinite(each).all()]
        if not found:
            raise FitError(_NO_GRADIENT)
        self._curvature = Arrow.measured(self.shape, np.mean(found, axis=0), steps)
        self.spread = 1 / np.sqrt(self._prior + self._curvature.diagonal())

    def _roots_at_centre(self, count: int) -> Roots:
        return Roots(self._curvature, self._mixing(self._at_centre), self._prior).repeated(count)

    def _find_mode(self) -> None:
        lengths = 0.5 ** np.arange(8)[:, np.newaxis]
        given = self._repeated(len(lengths))
        for _ in range(_MOST_NEWTON_STEPS):
            self._measure(mean := self.mean[np.newaxis])
            roots = self._roots_at_centre(1)
            whitened = roots.solve(self.slopes_at_centre(mean) - self._prior * mean)
            tried = mean + lengths * roots.solve_transposed(whitened)
            values = self.model.log_density(given, tried, self.model.points(given, tried))
            self.mean = tried[values.argmax()]
            if np.mean(whitened**2) < _SETTLED:
                return

    def _mirrored(self, pairs: int) -> tuple[Floats, Floats]:
        """Returns standard normal values, and the draws that they and their negatives give."""
        normal = self._rng.standard_normal((pairs, self.shape.size))
        offsets = self._roots_at_centre(pairs).solve_transposed(normal)
        return normal, self.mean + np.vstack([offsets, -offsets])

    def _even_slopes(self, pairs: int) -> tuple[Floats, Floats]:
        """Returns such values, and for each the mean slope of its two draws."""
        normal, draws = self._mirrored(pairs)
        slopes = self.slopes_at_centre(draws).reshape(2, pairs, -1).mean(axis=0)
        if not (is_usable := np.isfinite(slopes).all(axis=1)).any():
            raise FitError(_NO_GRADIENT)
        return normal[is_usable], slopes[is_usable]

    def _shows_skew(self) -> bool:
        excess = self._even_slopes(_FEWEST_PAIRS)[1] - self.slopes_at_centre(self.mean[np.newaxis])
        return not np.abs(excess * self.spread).max() < _UNSKEWED

    def _average(self) -> None:
        """A skewed posterior's mean and spread are not those that its mode suggests."""
        roots, slope = self._roots_at_centre(1), self._even_slopes(20)[1].mean(axis=0)
        step = roots.solve((slope - self._prior * self.mean)[np.newaxis])
        self.mean = self.mean + roots.solve_transposed(step)[0]
        pairs = np.clip(_GRADIENTS // (2 * len(self.shape.probes())), _FEWEST_PAIRS, _MOST_PAIRS)
        self._measure(self._mirrored(pairs)[1])

    def _measure_skew(self, pairs: int) -> None:
        """The slopes of a skewed density have a part that is quadratic in the normal values."""
        mean, (normal, slopes) = self.mean[np.newaxis], self._even_slopes(pairs)
        at_mean = np.nan_to_num(self.slopes_at_centre(mean))
        self._linear = (at_mean + self._curvature.times(mean))[0]
        roots = self._roots_at_centre(len(normal))
        excess, squares = roots.solve(slopes - at_mean), normal**2 - (normal**2).mean(axis=0)
        third = 2 * (excess * squares).sum(axis=0) / ((squares**2).sum(axis=0) + 1)
        self._third = third * self._prior
        self._shift = (excess - third * (normal**2 - 1) / 2).mean(axis=0)
        self._spreads_at_centre = (
            self._spreads(self._mixing(self._at_centre), self._roots_at_centre(1)) + 1e-300
        )

    def _growth_of_curvature(self) -> Floats:
        """Returns the log curvature's slope in each hyperparameter, with the predictors held."""
        count, size, nudge = self.centre.size + 1, self.shape.size, 1e-3
        given = self.model.given(self.centre + nudge * np.eye(count, count - 1))
        mixing = self._mixing(given)
        change = mixing._replace(values=mixing.values - mixing.values[-1]).stacked(size)
        mean, way = (
            each - (change @ np.tile(each, count)).reshape(count, size)
            for each in (self.mean, self.spread * self._fixed_noise / 2)
        )
        ahead, behind = (self.model.slopes(given, mean + sign * way) for sign in (1, -1))
        curvatures = np.vecdot(behind - ahead, way)
        growth = np.log(curvatures[:-1] / curvatures[-1]) / nudge
        return np.where(np.isfinite(growth) & (np.abs(growth) > _NO_CHANGE), growth, 0)
