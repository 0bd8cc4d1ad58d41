"""The mass of a likelihood whose outcomes the tracer cannot draw, from the engine's density."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Floats, Ints
from bfcheck.linting.linted_model import NEGLIGIBLE, LikelihoodMeasurement
from bfcheck.linting.measurements.outcome_density import OutcomeDensity, Testbed
from bfcheck.models.stan import StanModel
from bfcheck.stan.drawing.quadrature import OverIntegers, OverReals
from bfcheck.stan.language.sizes import evaluate
from bfcheck.stan.rewrites.skeleton import skeleton

_TOLERANCE = 1e-4
_LARGEST_COUNT = 2000
"""A program may loop up to a count, so no sum goes farther than this past the largest one."""


class UntracedMass(NamedTuple):
    log_masses: Floats
    """At several values of the parameters. It is infinite where the integral diverges."""
    lags: int = 0
    """The number of first observations that it conditions on."""

    @property
    def is_constant(self) -> bool:
        return bool(np.isfinite(self.log_masses).all() and np.ptp(self.log_masses) < NEGLIGIBLE)


def _density(model: StanModel, data: Data) -> OutcomeDensity | None:
    factorisation = model.factorisation.guessing("likelihood")
    program = skeleton(factorisation, None)
    testbed = Testbed(model, factorisation, data, program)
    return OutcomeDensity(testbed, program) if len(testbed.points) else None


def quadratic_mass(
    model: StanModel, data: Data, found: LikelihoodMeasurement
) -> UntracedMass | None:
    """Returns the closed form for a hand-written multivariate normal or series, if it is one."""
    density, used = _density(model, data), np.flatnonzero(found.flat_counts)
    if not density or density.testbed.is_integer[used].any() or not density.is_quick:
        return None
    row = density.testbed.row
    scale = float(np.std(row[used]) or 1)
    slopes = density.gradient(row)[:, used]
    moved = (density.gradient(row + scale * (np.arange(row.size) == at))[:, used] for at in used)
    precisions = np.stack([slopes - each for each in moved], axis=1) / scale
    step, far = np.random.default_rng(0).normal(0, scale, used.size), row.copy()
    far[used] += step
    predicted = slopes @ step - precisions @ step @ step / 2
    if not np.allclose(density.at(far) - density.observed, predicted, atol=1e-6):
        return None

    lags = used.size - int(np.linalg.matrix_rank(precisions[0], rtol=1e-10))
    slopes, precisions = slopes[:, lags:], precisions[:, lags:, lags:]
    signs, log_determinants = np.linalg.slogdet(precisions / (2 * math.pi))
    if 2 * lags >= used.size or (signs <= 0).any():
        return None
    to_mode = np.linalg.solve(precisions, slopes[..., np.newaxis])[..., 0]
    rise = (slopes * to_mode).sum(axis=1) / 2
    return UntracedMass(density.observed + rise - log_determinants / 2, lags)


def independent_mass(
    model: StanModel, data: Data, found: LikelihoodMeasurement
) -> UntracedMass | None:
    """Integrates over each value of the one outcome in turn, if they are independent."""
    density, used = _density(model, data), np.flatnonzero(found.flat_counts)
    if not density or len(found.values) > 1 or not _are_independent(density, used):
        return None
    testbed, likelihood = density.testbed, density.testbed.factorisation.likelihood
    if not testbed.is_integer.all() and (likelihood.branches_on_outcome or not density.is_quick):
        return None  # A test of a real value may give it a probability of its own.
    bounds = likelihood.flow.data[likelihood.outcomes[0]].bounds
    lower, upper = (evaluate(bounds.get(side), data) for side in ("lower", "upper"))
    upper = math.inf if upper is None else upper
    lowers = [-math.inf if lower is None else lower]
    if lower is None and testbed.row[used].min() >= 0:
        lowers.insert(0, 0)
    for each in lowers:
        if (mass := _integral(density, used, each, upper)).is_constant:
            return mass
    # Limits that only a normaliser shows are not known here.
    is_truncated = any(x.is_cumulative for each in likelihood.factors for x in each.densities)
    return None if is_truncated else mass


def _are_independent(density: OutcomeDensity, used: Ints) -> bool:
    """Whether changing all the observations does what changing each in turn adds up to."""
    row = density.testbed.row
    for others in (np.roll(row[used], 1), np.full(used.size, row[used].min())):
        changes = np.array([density.change_by(*each) for each in zip(used, others, strict=True)])
        possible = np.isfinite(changes).all(axis=1)
        moved = row.copy()
        moved[used[possible]] = others[possible]
        together = density.at(moved) - density.observed
        if not np.allclose(together, changes[possible].sum(axis=0), atol=1e-6):
            return False
    return True


def _integral(density: OutcomeDensity, used: Ints, lower: float, upper: float) -> UntracedMass:
    """The quadrature's rows are the observations, each at every point of the parameters."""
    testbed, points = density.testbed, len(density.observed)
    observed = np.repeat(testbed.row[used], points)[:, np.newaxis]
    change_by, ends = cache(density.change_by), np.tile([lower, upper], (observed.size, 1))
    if is_integer := testbed.is_integer.all():
        ends = ends.clip(observed.min() - _LARGEST_COUNT, observed.max() + _LARGEST_COUNT)

    def log_density(rows: Ints, values: Floats) -> Floats:
        found = np.full(values.shape, -np.inf)
        for at, column in np.argwhere((ends[rows, :1] <= values) & (values <= ends[rows, 1:])):
            observation, point = divmod(rows[at], points)
            found[at, column] = change_by(used[observation], values[at, column])[point]
        return found

    with np.errstate(all="ignore"):
        edges = np.column_stack([ends[:, 0], observed, ends[:, 1]])
        integral = (
            OverIntegers(log_density, observed, ends, _TOLERANCE)
            if is_integer
            else OverReals(log_density, observed, edges, _TOLERANCE)
        )
    masses = np.where(np.isposinf(integral.log_error), np.inf, integral.log_mass)
    return UntracedMass(density.observed + masses.reshape(-1, points).sum(axis=0))
