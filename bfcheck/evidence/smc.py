"""Estimates a log marginal likelihood by tempered sequential Monte Carlo (SMC).

Particles drawn from a wide, normalised density g are carried to the posterior f through the
densities g^(1 − β) f^β (Del Moral, Doucet and Jasra, 2006). Every state of their Hamiltonian moves
is kept for the next weighting (Dau and Chopin, 2022).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from bfcheck.base.arrays import Floats, Ints
from bfcheck.base.errors import FitError
from bfcheck.evidence.heavy_fit import HeavyFit
from bfcheck.evidence.proposal import fit_proposal

WithGradient = Callable[[Floats], tuple[Floats, Floats]]

_DEGREES = 5
_WIDTH_OF_80_PERCENT = 2.95
"""That of Student's t with these degrees of freedom."""
_KEPT_SIZE = 0.7
"""The share of the effective sample size that each rise in temperature keeps."""
_MOVES = 4
_MOST_LEAPFROGS = 8
_ACCEPTANCE = 0.65
_MOST_DENSE = 50
"""With more coordinates, the particles are too few to show their correlations."""


@dataclass(frozen=True)
class Start:
    """Independent Student t distributions, which are exactly normalised and easy to draw from."""

    centre: Floats
    scale: Floats

    @staticmethod
    def like(draws: Floats) -> "Start":
        low, centre, high = np.quantile(draws, [0.1, 0.5, 0.9], axis=0)
        return Start(centre, np.where(high > low, (high - low) / _WIDTH_OF_80_PERCENT, 1))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self.centre + self.scale * rng.standard_t(_DEGREES, (count, self.centre.size))

    def log_density(self, points: Floats) -> Floats:
        half, squares = (_DEGREES + 1) / 2, ((points - self.centre) / self.scale) ** 2
        constant = math.lgamma(half) - math.lgamma(half - 0.5) - math.log(_DEGREES * math.pi) / 2
        return (constant - np.log(self.scale) - half * np.log1p(squares / _DEGREES)).sum(axis=1)

    def gradient(self, points: Floats) -> Floats:
        offsets = points - self.centre
        return -(_DEGREES + 1) * offsets / (_DEGREES * self.scale**2 + offsets**2)


class Run(NamedTuple):
    log_evidence: float
    least_error: float
    """The standard error that it would have if every move gave an independent draw."""
    points: Floats
    """The particles at the end, which are draws from the posterior."""
    values: Floats


class _States(NamedTuple):
    """Points with the posterior's log density and gradient at each."""

    points: Floats
    values: Floats
    slopes: Floats

    def take(self, rows: Ints) -> "_States":
        return _States(*(each[rows] for each in self))


class _Temperature(NamedTuple):
    power: float
    """The inverse temperature β."""
    scale: Floats
    step_size: float


class Tempering:
    """Makes independent runs, with the temperatures and moves that a pilot run has tuned.

    A run that tuned itself would err high, by several units with 200 parameters. These runs
    estimate the evidence itself, before the log is taken, without bias.
    """

    def __init__(
        self,
        start: Start | HeavyFit,
        with_gradient: WithGradient,
        particles: int,
        most_temperatures: int,
        rng: np.random.Generator,
        known_scale: Floats | None = None,
    ) -> None:
        """Makes the pilot run. Raises `FitError` if it does not reach the posterior.

        A `known_scale` of the moves serves where the particles are too few to show one.
        """
        self._start, self._with_gradient, self._rng = start, with_gradient, rng
        self._stages: list[_Temperature] = []
        states, power = self._first_states(particles), 0.0
        step_size = 0.8 * states.points.shape[1] ** -0.25
        while power < 1:
            if len(self._stages) == most_temperatures:
                raise FitError(f"{most_temperatures:,} temperatures did not reach the posterior")
            ratios = self._log_ratios(states)
            rise = _next_rise(ratios[np.isfinite(ratios)], 1 - power)
            power = 1.0 if rise == 1 - power else power + rise
            scale = _scale_of_moves(self._slopes(states, power)[np.isfinite(ratios)])
            if scale.ndim == 1 and known_scale is not None:
                scale = known_scale
            path = [states.take(_resample(softmax(rise * ratios), particles, rng))]
            for _ in range(_MOVES):
                moved, acceptance = self._move(path[-1], _Temperature(power, scale, step_size))
                step_size = min(1.2, step_size * math.exp(acceptance - _ACCEPTANCE))
                path.append(moved)
            states = _by_particle(path[1:])
            self._stages.append(_Temperature(power, scale, step_size))

    @property
    def gradients_per_particle(self) -> int:
        return _MOVES * (1 + sum(_leapfrogs(each.step_size) for each in self._stages))

    def run(self, particles: int) -> Run:
        states, power, log_evidence, variance = self._first_states(particles), 0.0, 0.0, 0.0
        for stage in self._stages:
            ratios = (stage.power - power) * self._log_ratios(states)
            weights, power = softmax(ratios), stage.power
            log_evidence += ratios.max() - math.log(weights.max() * weights.size)
            variance += weights @ weights - 1 / weights.size
            path = [states.take(_resample(weights, particles, self._rng))]
            for _ in range(_MOVES):
                path.append(self._move(path[-1], stage)[0])
            states = _by_particle(path[1:])
        return Run(log_evidence, math.sqrt(max(variance, 0)), path[-1].points, path[-1].values)

    def _first_states(self, particles: int) -> _States:
        states = self._states_at(self._start.draw(particles * _MOVES, self._rng))
        if not np.isfinite(states.values).any():
            raise FitError("the density is zero at every particle's start")
        return states

    def _states_at(self, points: Floats) -> _States:
        values, slopes = self._with_gradient(points)
        is_usable = np.isfinite(values) & np.isfinite(slopes).all(axis=1)
        return _States(
            points, np.where(is_usable, values, -np.inf), np.where(is_usable[:, None], slopes, 0)
        )

    def _log_ratios(self, states: _States) -> Floats:
        return states.values - self._start.log_density(states.points)

    def _slopes(self, states: _States, power: float) -> Floats:
        return power * states.slopes + (1 - power) * self._start.gradient(states.points)

    def _energy(self, states: _States, momenta: Floats, power: float) -> Floats:
        tempered = power * states.values + (1 - power) * self._start.log_density(states.points)
        return (momenta**2).sum(axis=1) / 2 - tempered

    @np.errstate(all="ignore")  # A move that overflows is rejected.
    def _move(self, states: _States, stage: _Temperature) -> tuple[_States, float]:
        """Moves every particle by Hamiltonian Monte Carlo. Also returns the share that moved."""
        (power, scale, step_size), rng, count = stage, self._rng, len(states.points)
        times = np.matmul if scale.ndim == 2 else np.multiply
        # Some steps are far longer or shorter, for modes and tails of other widths.
        is_unusual = rng.random((count, 1)) < 0.2
        jitter = rng.uniform(-1, 1, (count, 1)) * np.where(is_unusual, 2.5, 0.4)
        steps, momenta = step_size * np.exp(jitter), rng.standard_normal(states.points.shape)
        before, moved = self._energy(states, momenta, power), states
        kick = steps / 2 * times(self._slopes(moved, power), scale)
        for _ in range(_leapfrogs(step_size)):
            momenta = momenta + kick
            moved = self._states_at(moved.points + steps * times(momenta, scale.T))
            kick = steps / 2 * times(self._slopes(moved, power), scale)
            momenta = momenta + kick
        accepted = np.log(rng.random(count)) < before - self._energy(moved, momenta, power)
        kept = (np.where(accepted, new.T, old.T).T for new, old in zip(moved, states, strict=True))
        return _States(*kept), accepted.mean()


def _leapfrogs(step_size: float) -> int:
    return min(_MOST_LEAPFROGS, math.ceil(1.6 / step_size))


def _by_particle(path: list[_States]) -> _States:
    """Joins the states of successive moves, with those of each particle side by side."""
    stacked = (np.stack(each, axis=1) for each in zip(*path, strict=True))
    return _States(*(each.reshape(-1, *each.shape[2:]) for each in stacked))


def pool_runs(estimates: Sequence[float], least_errors: Sequence[float]) -> tuple[float, float]:
    """Returns the log of the mean evidence of independent runs, and its standard error."""
    count = len(estimates)
    # A few runs may agree by chance, but their error cannot be less than that of perfect moves.
    spread = max(np.std(estimates, ddof=1), np.sqrt(np.mean(np.square(least_errors))))
    return float(logsumexp(estimates) - math.log(count)), float(spread / math.sqrt(count))


def _next_rise(ratios: Floats, most: float) -> float:
    below = ratios - ratios.max()

    def keeps_enough(rise: float) -> bool:
        weights = np.exp(rise * below)
        return bool(weights.sum() ** 2 >= _KEPT_SIZE * weights.size * (weights @ weights))

    if keeps_enough(most):
        return most
    low, high = -700.0, math.log(most)
    while high - low > 0.02:
        middle = (low + high) / 2
        low, high = (middle, high) if keeps_enough(math.exp(middle)) else (low, middle)
    return math.exp(low)


def _resample(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Systematic resampling, which loses fewer modes than independent draws would."""
    ends = weights.cumsum()
    return np.searchsorted(ends, (np.arange(count) + rng.random()) / count * ends[-1], "right")


def _scale_of_moves(slopes: Floats) -> Floats:
    """Returns the matrix, or its diagonal, that gives the gradients unit covariance.

    The particles' own spread would be too wide, since it spans all modes.
    """
    limit = 2 * np.quantile(np.abs(slopes), 0.9, axis=0)
    limit = np.where(limit > 0, limit, 1)
    clipped = np.clip(slopes / limit, -1, 1)
    if 1 < limit.size <= min(_MOST_DENSE, len(slopes) / 4) and np.ptp(clipped, axis=0).all():
        return fit_proposal(clipped[np.newaxis]).inverse_scale / limit[:, np.newaxis]
    return 1 / (limit * np.sqrt((clipped**2).mean(axis=0)).clip(0.01))
