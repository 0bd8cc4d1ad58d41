"""The mass of a likelihood whose outcomes the tracer cannot draw, from the engine's density."""

import itertools
import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats, Ints
from bfcheck.base.work import spend
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.measurements.outcome_density import OutcomeDensity, Testbed
from bfcheck.models.derived.limits import stated_values
from bfcheck.stan.drawing.quadrature import OverIntegers, OverReals
from bfcheck.stan.language import expressions as tree
from bfcheck.stan.language.sizes import evaluate

FITTED = 2
"""So many of the testbed's points, the first ones, are draws from the posterior."""
_TOLERANCE = 1e-5
_STEADY, _STEADY_IN_CLOSED_FORM = 2e-4, 1e-7
"""At so few points, a mass that varies at all may vary much more at others."""
_LARGEST_ERROR = 0.3
_MOST_LIMITS = 6
_FARTHEST_REAL, _FARTHEST_COUNT = 1e7, 100
"""A program may loop up to its outcome, so an integral ends after so many times the data's size."""
_NEAREST = 1e-9
"""It stops this share of the way short of a limit, where the density may have a pole."""


class UntracedMass(NamedTuple):
    log_masses: Floats
    """At each of the testbed's points. It is infinite where the integral diverges."""
    error: float = 0.0
    lags: int = 0
    """The number of first observations that it conditions on."""
    is_truncated: bool = False
    """Whether it is constant only on a part of the range where the likelihood is positive."""
    leeway: float = _STEADY
    has_hurdle: bool = False
    """Whether 0 has a probability of its own."""
    beyond_bounds: float | None = None
    """The log mass that the outcome's declared bounds would take, if any."""

    @property
    def value(self) -> float:
        mean = float(self.log_masses.mean())
        return mean if abs(mean) > self.error else 0.0

    @property
    def is_constant(self) -> bool:
        is_finite = np.isfinite(self.log_masses).all()
        return bool(is_finite and np.ptp(self.log_masses) < self.leeway + 2 * self.error)


def untraced_mass(density: OutcomeDensity, used: Ints) -> UntracedMass | None:
    """Returns the mass over these elements of the outcomes, or None if it cannot be measured."""
    testbed = density.testbed
    integers = testbed.is_integer[used]
    if integers.any() != integers.all() or not (integers.all() or density.is_quick):
        return None
    is_unbounded = _declared_range(testbed) == (-math.inf, math.inf)
    are_independent = _are_independent(density, used)
    may_be_normal = not integers.any() and (is_unbounded or not are_independent)
    if may_be_normal and (normal := _quadratic_mass(density, used)):
        return normal
    if not are_independent:
        return None

    side = cache(lambda limit: _towards(density, used, limit))
    at_observed = np.ones((used.size, 1)) if integers.all() else _at_zero(density, used)
    has_hurdle = not integers.all() and bool(at_observed.any())

    def within(lower: float, upper: float) -> UntracedMass:
        (below, error_below), (above, error_above) = side(lower), side(upper)
        totals = below + at_observed + above
        error = float(np.nan_to_num((error_below + error_above) / totals).sum(axis=0).max())
        log_masses = density.observed + np.log(totals).sum(axis=0)
        return UntracedMass(log_masses, error, has_hurdle=has_hurdle)

    def hides_a_floor(mass: UntracedMass, lower: float, upper: float) -> bool:
        """A limit that could as well lie elsewhere is no part of the model."""
        way = math.ceil(1 + np.ptp(testbed.row[used]))
        wider = [within(lower - way, upper)] if lower != widest[0] else []
        wider += [within(lower, upper + way)] if upper != widest[1] else []
        return any(np.allclose(x.log_masses, mass.log_masses, atol=NEGLIGIBLE) for x in wider)

    unsettled: list[UntracedMass | None] = []
    (least, most), supports = _declared_range(testbed), _supports(density, used)
    widest = supports[0] if supports else (least, most)
    for lower, upper in supports:
        mass = within(lower, upper)
        if np.isnan(mass.log_masses).any() or (mass.is_constant and mass.error > _LARGEST_ERROR):
            unsettled.append(None)
        elif not mass.is_constant:
            unsettled.append(mass)
        elif not hides_a_floor(mass, lower, upper):
            bounded = within(max(lower, least), min(upper, most))
            lost = float(np.mean((mass.log_masses - bounded.log_masses)[:FITTED])) - 2 * mass.error
            beyond = lost if lost > 0 else None
            return mass._replace(is_truncated=bool(unsettled), beyond_bounds=beyond)
    return unsettled[0] if unsettled and all(unsettled) else None


def _declared_range(testbed: Testbed) -> tuple[float, float]:
    """Returns the range that holds all that the outcomes' declarations allow."""
    likelihood = testbed.factorisation.likelihood

    def ends(side: str, without: float) -> Iterator[float]:
        for name in likelihood.outcomes:
            bound = likelihood.flow.data[name].bounds.get(side)
            value = evaluate(bound, testbed.data) if bound else None
            yield without if value is None else float(value)

    return min(ends("lower", -math.inf)), max(ends("upper", math.inf))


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


def _supports(density: OutcomeDensity, used: Ints) -> list[tuple[float, float]]:
    """Returns the ranges that the outcome may be meant to have, the widest first."""
    testbed = density.testbed
    likelihood, data, values = testbed.factorisation.likelihood, testbed.data, testbed.row[used]
    is_integer = testbed.is_integer[used].all()
    stated = stated_values(likelihood.flow, likelihood.factors)
    limits = [*_declared_range(testbed), *(data[x] if isinstance(x, str) else x for x in stated)]
    known = [float(each) for each in limits if np.ndim(each) == 0]
    if is_integer:
        known += [each + 1 for each in known]  # `lccdf(L)` leaves L itself out.
    lowers = list(dict.fromkeys([-math.inf, *(x for x in known if x <= values.min())]))
    uppers = list(dict.fromkeys([math.inf, *(x for x in known if x >= values.max())]))
    if not is_integer:
        lowers, uppers = _to_edge(density, used, lowers, -1), _to_edge(density, used, uppers, 1)
    most = None if is_integer else _MOST_LIMITS
    pairs = itertools.product(*(list(enumerate(each))[:most] for each in (lowers, uppers)))
    ordered = sorted(pairs, key=lambda pair: pair[0][0] + pair[1][0])
    return [(lower, upper) for (_, lower), (_, upper) in ordered if lower < upper]


def _to_edge(density: OutcomeDensity, used: Ints, limits: list[float], sign: int) -> list[float]:
    """Starts at a limit past which the density is 0, if there is one, since a pole may be there."""
    for limit in sorted(limits[1:], key=lambda each: sign * each):
        beyond = limit + sign * max(abs(limit), 1e-3) * np.array([1e-6, 1e-2, 1])
        if np.isneginf(density.changes(used.repeat(beyond.size), np.tile(beyond, used.size))).all():
            return [limit, *(each for each in limits if sign * each < sign * limit)]
    return limits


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
    signs, ways, rows = np.sign(limit - values), np.abs(limit - values), np.arange(values.size)
    if math.isinf(limit) and is_integer:
        ways = np.full(values.size, _FARTHEST_COUNT * max(np.abs(values).max(), 20))
    elif math.isinf(limit):
        ways = np.full(values.size, _FARTHEST_REAL * (np.std(values) or np.abs(values).max() or 1))
    # The last stretch, as two distances: from the value if it is endless, and else to the limit.
    stretch = np.outer(ways, [0.1, 1])
    marks = stretch
    if math.isfinite(limit) and not is_integer:
        gaps = np.minimum(np.maximum(_NEAREST * ways, 1000 * np.spacing(abs(limit))), ways / 20)
        stretch = np.outer(gaps, [10, 1])
        marks = ways[:, np.newaxis] - stretch
    # A sum leaves the observed value out.
    ends = np.column_stack([np.full(values.size, float(is_integer)), marks[:, 1]])

    def log_density(rows: Ints, steps: Floats) -> Floats:
        inside = (ends[rows, :1] <= steps) & (steps <= ends[rows, 1:])
        own = rows[np.nonzero(inside)[0]]
        found = np.full(steps.shape, -np.inf)
        moved = values[own] + signs[own] * steps[inside]
        found[inside] = density.change_at(used[own // points], moved, own % points)
        return np.where(found < np.inf, found, -np.inf)  # A pole or an overflow has no mass.

    kind = OverIntegers if is_integer else OverReals
    integral = kind(log_density, np.empty((values.size, 0)), ends, _TOLERANCE)
    masses, errors = np.exp(integral.log_mass), np.exp(integral.log_error)
    if math.isinf(limit) or not is_integer:
        rest = _beyond(np.exp(log_density(rows, marks)) * stretch)
        masses, errors = masses + rest, errors + rest / 10
    masses[np.isposinf(errors)] = np.inf
    return masses.reshape(-1, points), errors.reshape(-1, points)


def _beyond(heights: Floats) -> Floats:
    """Returns the mass of a power-law tail from two of its heights, a factor of 10 apart.

    A height is the density times the distance. If it does not fall, the integral diverges.
    """
    before, last = heights.T
    rates = np.log10(before / last)
    return np.where(last > 0, np.where(rates > 0.005, last / rates, np.inf), 0)


def _quadratic_mass(density: OutcomeDensity, used: Ints) -> UntracedMass | None:
    """Returns the closed form for a multivariate normal or a normal series, if it is one."""
    row = density.testbed.row
    scale = float(np.std(row[used]) or 1)
    slopes = density.gradient(row)[:, used]
    step, far = np.random.default_rng(0).normal(0, scale, used.size), row.copy()
    far[used] += step
    # Along any line, the mean slope of a parabola is that of its ends.
    predicted = (slopes + density.gradient(far)[:, used]) @ step / 2
    if not np.allclose(density.at(far) - density.observed, predicted, atol=1e-6):
        return None
    spend(used.size**2 / 10)
    moved = (density.gradient(row + each)[:, used] for each in scale * np.eye(row.size)[used])
    precisions = np.stack([slopes - each for each in moved], axis=1) / scale

    lags = used.size - int(np.linalg.matrix_rank(precisions[0], rtol=1e-10))
    if 2 * lags >= used.size:
        return None
    slopes, precisions = slopes[:, lags:], precisions[:, lags:, lags:]
    signs, log_determinants = np.linalg.slogdet(precisions / (2 * math.pi))
    if (signs <= 0).any():
        return None
    to_mode = np.linalg.solve(precisions, slopes[..., np.newaxis])[..., 0]
    rise = (slopes * to_mode).sum(axis=1) / 2
    log_masses = density.observed + rise - log_determinants / 2
    return UntracedMass(log_masses, lags=lags, leeway=_STEADY_IN_CLOSED_FORM * used.size)
