"""The mass of a likelihood whose outcomes the tracer cannot draw, from the engine's density."""

import itertools
import math
from functools import cache
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Floats, Ints
from bfcheck.linting.linted_model import NEGLIGIBLE
from bfcheck.linting.measurements.outcome_density import OutcomeDensity, Testbed
from bfcheck.stan.drawing.quadrature import OverIntegers, OverReals
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.sizes import evaluate

_TOLERANCE = 1e-3
_LARGEST_ERROR = 0.3
_MOST_LIMITS = 6
_FARTHEST_REAL, _FARTHEST_COUNT = 1e7, 2000
"""A program may loop up to its outcome, so no integral goes more SDs or counts past the data."""
_NO_TIME = 1e-30


class UntracedMass(NamedTuple):
    log_masses: Floats
    """At each of the testbed's points. It is infinite where the integral diverges."""
    error: float = 0.0
    lags: int = 0
    """The number of first observations that it conditions on."""
    is_truncated: bool = False
    """Whether it is constant only on a part of the range where the likelihood is positive."""

    @property
    def value(self) -> float:
        mean = float(self.log_masses.mean())
        return mean if abs(mean) > self.error else 0.0

    @property
    def is_constant(self) -> bool:
        is_finite = np.isfinite(self.log_masses).all()
        return bool(is_finite and np.ptp(self.log_masses) < NEGLIGIBLE + 2 * self.error)


def untraced_mass(density: OutcomeDensity, used: Ints, is_censored: Bools) -> UntracedMass | None:
    """Returns the mass over these elements of the outcomes, or None if it cannot be measured.

    A censored time has no integral. Its probability should be 1 if the time is 0.
    """
    testbed, censored = density.testbed, used[is_censored]
    integers = testbed.is_integer[used]
    if integers.any() != integers.all() or not (integers.all() or density.is_quick):
        return None
    survival = density.changes(censored, _NO_TIME * testbed.row[censored]).sum(axis=0)
    if not _are_independent(density, used := used[~is_censored]):
        return None if integers.any() else _quadratic_mass(density, used)

    side = cache(lambda limit: _towards(density, used, limit))
    unsettled: list[UntracedMass | None] = []
    at_observed = np.ones((used.size, 1)) if integers.all() else _at_zero(density, used)
    for lower, upper in _supports(testbed, used):
        (below, error_below), (above, error_above) = side(lower), side(upper)
        totals = below + at_observed + above
        error = float(np.nan_to_num((error_below + error_above) / totals).sum(axis=0).max())
        log_masses = density.observed + survival + np.log(totals).sum(axis=0)
        mass = UntracedMass(log_masses, error, is_truncated=bool(unsettled))
        if np.isnan(log_masses).any() or (mass.is_constant and error > _LARGEST_ERROR):
            unsettled.append(None)
        elif mass.is_constant:
            return mass
        else:
            unsettled.append(mass)
    return unsettled[0] if all(unsettled) else None


def _are_independent(density: OutcomeDensity, used: Ints) -> bool:
    """Whether changing all the observations does what changing each in turn adds up to."""
    row = density.testbed.row
    for others in (np.roll(row[used], 1), np.full(used.size, row[used].min())):
        changes = density.changes(used, others)
        possible = np.isfinite(changes).all(axis=1)
        moved = row.copy()
        moved[used[possible]] = others[possible]
        together = density.at(moved) - density.observed
        if not np.allclose(together, changes[possible].sum(axis=0), atol=1e-6):
            return False
    return True


def _supports(testbed: Testbed, used: Ints) -> list[tuple[float, float]]:
    """Returns the ranges that the outcome may be meant to have, the whole line first."""
    likelihood, data, values = testbed.factorisation.likelihood, testbed.data, testbed.row[used]
    is_integer = testbed.is_integer[used].all()
    bounds = (x for name in likelihood.outcomes for x in likelihood.flow.data[name].bounds.values())
    nodes = tree.walk(*(each.node for each in likelihood.factors))
    read = {name for each in likelihood.factors for name in each.inputs}
    limits = [evaluate(each, data) for each in bounds]
    limits += [each for name, each in data.items() if name in read and np.ndim(each) == 0]
    limits += [evaluate(each, {}) for each in nodes if isinstance(each, tree.Literal)]
    limits += [0, 1] if is_integer else [0, 1, -math.pi, math.pi, 2 * math.pi]
    known = [float(each) for each in limits if each is not None]
    if is_integer:
        known += [each + 1 for each in known]  # `lccdf(L)` leaves L itself out.
    lowers = dict.fromkeys([-math.inf, *(each for each in known if each <= values.min())])
    uppers = dict.fromkeys([math.inf, *(each for each in known if each >= values.max())])
    most = None if is_integer else _MOST_LIMITS
    pairs = itertools.product(*(list(enumerate(each))[:most] for each in (lowers, uppers)))
    ordered = sorted(pairs, key=lambda pair: pair[0][0] + pair[1][0])
    return [(lower, upper) for (_, lower), (_, upper) in ordered if lower < upper]


def _at_zero(density: OutcomeDensity, used: Ints) -> Floats:
    """Returns the probability that a hurdle gives to 0, relative to each observed value."""
    likelihood = density.testbed.factorisation.likelihood
    tests = [each for each in likelihood.conditions if likelihood.reads_outcome(each)]
    if any(each.label == "0" for each in tree.walk(*tests) if isinstance(each, tree.Literal)):
        return np.exp(density.changes(used, np.zeros(used.size)))
    return np.zeros((used.size, 1))


def _towards(density: OutcomeDensity, used: Ints, limit: float) -> tuple[Floats, Floats]:
    """Integrates from each observed value to the limit, relative to the density at that value.

    Returns the integrals and their errors, as [observation, point]. One that diverges is infinite.
    """
    testbed, points = density.testbed, len(density.observed)
    values, is_integer = np.repeat(testbed.row[used], points), testbed.is_integer[used].all()
    scale = float(np.std(values) or np.abs(values).max() or 1)
    reach = _FARTHEST_COUNT if is_integer else _FARTHEST_REAL * scale
    far = np.clip(limit, values - reach, values + reach)
    # Integers are counted from the observed one, which is left out.
    sign, origin = np.sign(far - values), values if is_integer else np.zeros_like(values)
    ends = np.column_stack([np.ones_like(far), np.abs(far - values)])
    if not is_integer:
        ends, sign = np.sort(np.column_stack([values, far])), np.ones_like(far)

    def log_density(rows: Ints, at: Floats) -> Floats:
        inside = (ends[rows, :1] <= at) & (at <= ends[rows, 1:])
        own = rows[np.nonzero(inside)[0]]
        found = np.full(at.shape, -np.inf)
        found[inside] = density.change_at(
            used[own // points], origin[own] + sign[own] * at[inside], own % points
        )
        return np.where(found < np.inf, found, -np.inf)  # A pole or an overflow has no mass.

    kind = OverIntegers if is_integer else OverReals
    integral = kind(log_density, np.empty((values.size, 0)), ends, _TOLERANCE)
    masses, errors = np.exp(integral.log_mass), np.exp(integral.log_error)
    if math.isinf(limit):
        last = log_density(np.arange(values.size), ends[:, [1 if is_integer or limit > 0 else 0]])
        errors[np.exp(last[:, 0]) * reach > masses / 100] = np.inf
    masses[np.isposinf(errors)] = np.inf
    return masses.reshape(-1, points), errors.reshape(-1, points)


def _quadratic_mass(density: OutcomeDensity, used: Ints) -> UntracedMass | None:
    """Returns the closed form for a multivariate normal or a normal series, if it is one."""
    row = density.testbed.row
    scale = float(np.std(row[used]) or 1)
    slopes = density.gradient(row)[:, used]
    moved = (density.gradient(row + each)[:, used] for each in scale * np.eye(row.size)[used])
    precisions = np.stack([slopes - each for each in moved], axis=1) / scale
    step, far = np.random.default_rng(0).normal(0, scale, used.size), row.copy()
    far[used] += step
    predicted = slopes @ step - precisions @ step @ step / 2
    if not np.allclose(density.at(far) - density.observed, predicted, atol=1e-6):
        return None

    lags = used.size - int(np.linalg.matrix_rank(precisions[0], rtol=1e-10))
    if 2 * lags >= used.size:
        return None
    slopes, precisions = slopes[:, lags:], precisions[:, lags:, lags:]
    signs, log_determinants = np.linalg.slogdet(precisions / (2 * math.pi))
    if (signs <= 0).any():
        return None
    to_mode = np.linalg.solve(precisions, slopes[..., np.newaxis])[..., 0]
    rise = (slopes * to_mode).sum(axis=1) / 2
    return UntracedMass(density.observed + rise - log_determinants / 2, lags=lags)
