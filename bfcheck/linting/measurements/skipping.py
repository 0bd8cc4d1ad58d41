"""Tells observations that a likelihood leaves out on purpose from those that it loses."""

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.linting.measurements.outcome_density import OutcomeDensity, Testbed
from bfcheck.stan.rewrites.skeleton import likelihood_alone

_MOST_LAGS = 12
_NEAR = 0.1


def skips_on_purpose(testbed: Testbed, counted: dict[str, Floats]) -> bool:
    """Whether the skipped observations are chosen by data, are placeholders, or are lags.

    `counted` may hold a further outcome that only chooses a branch, as a diffusion's response does.
    """
    if not testbed.shapes or not counted.keys() >= testbed.shapes.keys():
        return all(each.all() for each in counted.values())
    counts = np.concatenate([np.ravel(counted[name]) for name in testbed.shapes])
    is_skipped = (counts == 0) & np.isfinite(testbed.row)
    likelihood = testbed.factorisation.likelihood
    if not is_skipped.any() or likelihood.is_indexed_by_data or _are_marked(testbed, is_skipped):
        return True
    is_matrix = all(len(shape) > 1 for shape in testbed.shapes.values())
    if is_matrix and is_skipped.sum() > 1 and np.ptp(testbed.row[is_skipped]) == 0:
        return True  # They pad rows of unequal length.
    codes, used = np.unique(testbed.row[is_skipped]), testbed.row[counts > 0]
    is_one_real = codes.size == 1 < is_skipped.sum() and not testbed.is_integer.any()
    if is_one_real and used.size and np.abs(used - codes).min() < _NEAR * np.ptp(used):
        # So near the others, it is a floor or a ceiling, unless no value below it can occur.
        return (
            all(x.built_in and x.built_in.is_positive for x in likelihood.densities)
            and codes[0] <= 0
        )
    density = OutcomeDensity(testbed, likelihood_alone(testbed.factorisation))
    tried = np.flatnonzero(is_skipped)[-_MOST_LAGS:]
    usual = np.full(tried.size, testbed.row[np.argmax(counts)])
    responses = [density.changes(tried, each) for each in (testbed.row[tried] + 1, usual)]
    return bool(np.hstack(responses).any(axis=1).all())


def _are_marked(testbed: Testbed, is_skipped: Bools) -> bool:
    """Whether the data that conditions read tell the skipped observations from the others."""
    likelihood, data = testbed.factorisation.likelihood, testbed.data
    tested = likelihood.flow.inputs(*likelihood.conditions) & data.keys() - testbed.shapes.keys()
    arrays = [data[name] for name in sorted(tested) if np.ndim(data[name])]
    beside = [np.ravel(each) for each in arrays if np.size(each) == is_skipped.size]
    if not beside:
        return bool(arrays)
    marks = np.transpose(beside)
    return not set(map(tuple, marks[is_skipped])) & set(map(tuple, marks[~is_skipped]))
