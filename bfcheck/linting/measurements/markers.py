"""Finds what weighs, censors or orders the observations, by what changing the data does.

With weights of 1 and nothing censored, such a likelihood must have mass 1 like any other.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Floats
from bfcheck.base.errors import InputError
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.linting.measurements.outcome_density import OutcomeDensity, Testbed
from bfcheck.stan.factors.rows import row_axes, row_size, taken
from bfcheck.stan.rewrites.outcomes import with_unbounded_data
from bfcheck.stan.rewrites.skeleton import likelihood_alone

_CODES = {-1, 0, 1, 2}
"""Those that say how a value is censored, as brms's do."""


class Weights(NamedTuple):
    name: str
    values: Floats


class Censoring(NamedTuple):
    name: str
    code: int
    """Its value in the rows that are not censored."""
    slopes: Floats
    """Those of the log likelihood in each censored value. It falls if the value lies above."""
    gap: float | None
    """What the censored rows' probabilities lack against their densities, if that is constant."""


def _beside_outcome(testbed: Testbed) -> Iterator[tuple[str, Floats]]:
    """Yields the other data that the likelihood reads, and that have a value for each outcome."""
    others = testbed.factorisation.likelihood.inputs - testbed.shapes.keys()
    for name, values in testbed.data.items():
        if name in others and [np.shape(values)] == [*testbed.shapes.values()]:
            yield name, np.asarray(values)


def likelihood_with(testbed: Testbed, changes: Data) -> Floats:
    """Returns the log likelihood at each point with these data changed, or NaN."""
    program = with_unbounded_data(likelihood_alone(testbed.factorisation))
    with suppress(InputError):
        model = testbed.bind(program, testbed.data | changes)
        if len(model.coordinates()) == testbed.points.shape[1]:
            return model.log_density(testbed.points) - testbed.jacobian
    return np.full(len(testbed.points), np.nan)


def find_weights(testbed: Testbed) -> Weights | None:
    """Twice the weights give twice the log likelihood."""
    for name, values in _beside_outcome(testbed):
        if np.ndim(values) and values.min(initial=0) >= 0 and not np.isin(values, (0, 1)).all():
            once, twice = (likelihood_with(testbed, {name: times * values}) for times in (1, 2))
            if np.allclose(twice, 2 * once, rtol=1e-9):
                return Weights(name, values)
    return None


def possible_censorings(testbed: Testbed) -> Iterator[Censoring]:
    """A censored value's density is the slope of its probability, whichever side it lies on."""
    flags = [(name, x) for name, x in _beside_outcome(testbed) if set(x.flat) <= _CODES]
    if not flags or testbed.is_integer.any():
        return
    density = OutcomeDensity(testbed, likelihood_alone(testbed.factorisation))
    if not density.is_quick:
        return
    gradient = density.gradient(testbed.row)
    for name, values in flags:
        for code in (0, 1):
            slopes = gradient[:, np.ravel(values != code)]
            if slopes.size and (np.abs(slopes) > 0).all():
                uncensored = likelihood_with(testbed, {name: np.full_like(values, code)})
                gaps = uncensored - density.observed - np.log(np.abs(slopes)).sum(axis=1)
                gap = float(gaps.mean()) if np.ptp(gaps) < NEGLIGIBLE / 10 else None
                yield Censoring(name, code, slopes[0], gap)


def order_matters(testbed: Testbed) -> bool:
    """Whether moving whole rows changes the likelihood, as with lags, slices or listed rows."""
    flow = testbed.factorisation.flow
    counts = {
        row_size(flow.data[name]): shape[0] for name, shape in testbed.shapes.items() if shape
    }
    if any(row_axes(each, counts) for each in flow.parameters.values()):
        return False  # Those would have to move too.
    rng = np.random.default_rng(0)
    orders = [{size: rng.permutation(count) for size, count in counts.items()} for _ in range(2)]
    before = likelihood_with(testbed, {})
    moved = (likelihood_with(testbed, taken(flow.data, testbed.data, rows)) for rows in orders)
    return not all(np.allclose(each, before, rtol=1e-9) for each in moved)
