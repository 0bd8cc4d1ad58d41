"""Integrates a likelihood over its outcomes, one observation at a time. It should give 1."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from bfcheck.base.arrays import Bools, Floats, Ints
from bfcheck.linting.linted_model import NEGLIGIBLE
from bfcheck.linting.measurements.outcome_density import OutcomeDensity, Setting
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.sizes import evaluate

_STEP = 1 / 8
_NODES = np.arange(-16, 16 + _STEP, _STEP)
_LARGEST_ERROR = 0.3
_MOST_LIMITS = 6
_MOST_VALUES = {True: 400_000, False: 700}
"""How many evaluations a sum over integers may take, if each is quick and if it is not."""

Support = tuple[float, float]


class Mass(NamedTuple):
    log_mass: Floats
    """At each of the setting's points. It is infinite where the integral diverges."""
    is_truncated: bool = False
    """Whether it is constant only on a part of the range where the likelihood is positive."""
    lags: int = 0
    """The number of first observations that it conditions on."""
    error: float = 0.0
    """A bound on the error of the integration, which a kink in the density makes large."""

    @property
    def value(self) -> float:
        mean = float(self.log_mass.mean())
        return mean if abs(mean) > self.error else 0.0

    @property
    def is_constant(self) -> bool:
        return bool(
            np.isfinite(self.log_mass).all() and np.ptp(self.log_mass) < NEGLIGIBLE + 2 * self.error
        )


def likelihood_mass(density: OutcomeDensity, elements: Ints, is_censored: Bools) -> Mass | None:
    """Returns the mass over these elements of the outcomes, or None if it cannot be measured.

    A censored time has no integral. Its probability should be 1 if the time is 0.
    """
    setting = density.setting
    integers = setting.is_integer[elements]
    if integers.any() != integers.all() or not (integers.all() or density.is_quick):
        return None
    survival = 0.0 * density.observed
    if is_censored.any():
        times = 1e-30 * setting.row[elements[is_censored]]
        survival = (density.with_each(elements[is_censored], times) - density.observed).sum(axis=0)
        elements, integers = elements[~is_censored], integers[~is_censored]
    if not _are_independent(density, elements):
        return None if integers.any() else _gaussian_mass(density, elements)
    supports = _supports(setting, setting.row[elements], is_integer=bool(integers.all()))
    sums = (_sums if integers.all() else _integrals)(density, elements, supports)
    masses: list[Mass | None] = []
    for found in sums:
        mass = found and found._replace(log_mass=found.log_mass + survival)
        if mass and mass.is_constant and mass.error > _LARGEST_ERROR:
            mass = None
        elif mass and mass.is_constant:
            return mass._replace(is_truncated=bool(masses))
        masses.append(mass)
    return masses[0] if all(masses) else None


def _supports(setting: Setting, values: Floats, *, is_integer: bool) -> list[Support]:
    """Returns the ranges that the outcome may be meant to have, the whole line first."""
    likelihood, data = setting.likelihood, setting.data
    bounds = (
        each for name in setting.shapes for each in likelihood.flow.data[name].bounds.values()
    )
    nodes = tree.walk(*(term.node for term in likelihood.own_terms))
    literals = (each for each in nodes if isinstance(each, tree.Literal))
    limits = [evaluate(each, data) for each in bounds]
    read = {name for term in likelihood.own_terms for name in term.inputs}
    limits += [each for name, each in data.items() if name in read and np.ndim(each) == 0]
    limits += [evaluate(each, {}) for each in literals]
    limits += [0, 1, *(() if is_integer else (-math.pi, math.pi, 2 * math.pi))]
    known = [float(each) for each in limits if each is not None]
    known += [each + 1 for each in known if is_integer]  # `lccdf(L)` leaves L itself out.
    lowers = dict.fromkeys([-math.inf, *(each for each in known if each <= values.min())])
    uppers = dict.fromkeys([math.inf, *(each for each in known if each >= values.max())])
    most = None if is_integer else _MOST_LIMITS
    pairs = itertools.product(*(list(enumerate(each))[:most] for each in (lowers, uppers)))
    ordered = sorted(pairs, key=lambda pair: pair[0][0] + pair[1][0])
    return [(lower, upper) for (_, lower), (_, upper) in ordered if lower < upper]


def _are_independent(density: OutcomeDensity, elements: Ints) -> bool:
    """Whether changing all the observations does what changing each in turn adds up to."""
    row = density.setting.row
    for others in (np.roll(row[elements], 1), np.full(elements.size, row[elements].min())):
        changes = density.with_each(elements, others) - density.observed
        possible = np.isfinite(changes).all(axis=1)
        moved = row.copy()
        moved[elements[possible]] = others[possible]
        together = density.at(moved) - density.observed
        if not np.allclose(together, changes[possible].sum(axis=0), atol=1e-6):
            return False
    return True


def _integrals(
    density: OutcomeDensity, elements: Ints, supports: list[Support]
) -> Iterator[Mass | None]:
    """Yields the mass on each support in turn, or None where it cannot be found."""
    likelihood, values = density.setting.likelihood, density.setting.row[elements, np.newaxis]
    scale = float(np.std(values) or np.abs(values).max() or 1)
    sides: dict[float, tuple[Floats, Floats]] = {}

    def towards(limit: float) -> tuple[Floats, Floats]:
        """The integrals from each value to the limit, by all the nodes and by every other one."""
        offsets = widths = np.sign(limit) * scale * np.exp(_NODES) + 0 * values
        if math.isfinite(limit):
            offsets = (limit - values) * expit(_NODES)
            widths = offsets * expit(-_NODES)
        found = density.with_each(np.repeat(elements, _NODES.size), (values + offsets).ravel())
        ratios = np.exp(found - density.observed).reshape(*offsets.shape, -1)
        terms = ratios * np.abs(widths)[..., np.newaxis] * _STEP
        total = terms.sum(axis=1)
        diverges = terms[:, -1] > 1e-3 * total
        return np.where(diverges, np.inf, total), 2 * terms[:, ::2].sum(axis=1)

    atom: Floats | float = 0.0
    tests = [each for each in likelihood.conditions if likelihood.reads_outcome(each)]
    if any(each.label == "0" for each in tree.walk(*tests) if isinstance(each, tree.Literal)):
        # A hurdle gives zero itself a probability.
        atom = np.exp(density.with_each(elements, np.zeros(elements.size)) - density.observed)
    for support in supports:
        sides |= {limit: towards(limit) for limit in support if limit not in sides}
        fine, coarse = (
            np.log(atom + one + other).sum(axis=0)
            for one, other in zip(*map(sides.__getitem__, support), strict=True)
        )
        error = 0.0 if np.isposinf(fine).any() else float(np.abs(fine - coarse).max())
        yield Mass(density.observed + fine, error=error) if math.isfinite(error) else None


def _sums(
    density: OutcomeDensity, elements: Ints, supports: list[Support]
) -> Iterator[Mass | None]:
    """Yields what `_integrals` does, for integers."""
    values = density.setting.row[elements]
    lowest = min(0, values.min())
    grid, table = np.empty(0), np.empty((elements.size, 0, len(density.observed)))
    tail: Floats | None = None
    end = values.max() + 3
    while elements.size * (end - lowest) <= _MOST_VALUES[density.is_quick]:
        new = np.arange(lowest + grid.size, end)
        found = density.with_each(np.repeat(elements, new.size), np.tile(new, elements.size))
        ratios = (found - density.observed).reshape(elements.size, new.size, -1)
        grid, table = np.append(grid, new), np.concatenate([table, ratios], axis=1)
        if (table[:, -1] - logsumexp(table, axis=1) < -12).all():
            tail = np.zeros_like(density.observed)
            break
        end += max(8, grid.size // 2)
    else:
        # Terms that still fall may be a heavy tail. Those that do not never add up.
        if grid.size and (table[:, -1] >= table[:, -2])[np.isfinite(table[:, -1])].any():
            tail = np.full_like(density.observed, np.inf)
    if values.min() == 0 < values.max() - 1 and np.isneginf(table[:, grid > values.max()]).all():
        tail = None  # A table of frequencies may end at the largest value that was observed.
    for lower, upper in supports:
        rest = np.zeros_like(density.observed) if grid.size and upper <= grid[-1] else tail
        inside = table[:, (lower <= grid) & (grid <= upper)]
        yield (
            None
            if rest is None
            else Mass(density.observed + logsumexp(inside, axis=1).sum(axis=0) + rest)
        )


def _gaussian_mass(density: OutcomeDensity, elements: Ints) -> Mass | None:
    """Integrates a series or a multivariate normal, whose log density is quadratic."""
    row = density.setting.row
    scale = float(np.std(row[elements]) or 1)
    slopes = density.gradient(row)[:, elements]
    shifts = scale * np.eye(row.size)[elements]
    precisions = (
        np.stack([slopes - density.gradient(row + each)[:, elements] for each in shifts], axis=1)
        / scale
    )
    step = np.random.default_rng(0).normal(0, scale, elements.size)
    far = row.copy()
    far[elements] += step
    predicted = slopes @ step - precisions @ step @ step / 2
    if not np.allclose(density.at(far) - density.observed, predicted, atol=1e-6):
        return None
    lags = elements.size - int(np.linalg.matrix_rank(precisions[0], rtol=1e-10))
    if 2 * lags >= elements.size:
        return None
    slopes, precisions = slopes[:, lags:], precisions[:, lags:, lags:]
    signs, log_determinants = np.linalg.slogdet(precisions / (2 * math.pi))
    if (signs <= 0).any():
        return None
    to_mode = np.linalg.solve(precisions, slopes[..., np.newaxis])[..., 0]
    return Mass(
        density.observed + ((slopes * to_mode).sum(axis=1) - log_determinants) / 2, lags=lags
    )
