"""Bounds the bias of a log Bayes factor by exact draws, where normalisation is measured too.

Exact draws compare an evidence with the integral of the program as it is written. The bias is the
difference of two such errors, plus that of the constants which the programs lack.
"""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtri

from bfcheck.checks.evidence import evidence_error, mean_gap
from bfcheck.checks.evidence_errors import ExactSample, exact_sample, gaps
from bfcheck.records.evidence import RHAT_LIMIT
from bfcheck.records.result import BiasBound
from bfcheck.records.study import Study
from bfcheck.stats.evidence_errors import Limits, limits_of_sum

_LARGEST_SHORTFALL = 20
_MOST_UNMIXED = 0.1


def bound_by_exact_draws(
    study: Study, model: int, tolerance: float, alpha: float
) -> BiasBound | None:
    """Returns the 1 − `alpha` interval of the bias against the reference, if there is one."""
    own, reference, tail = exact_sample(study, model), exact_sample(study, 0), alpha / 2
    if not (own and reference and study.normalisation) or mixes_badly_elsewhere(study, (0, model)):
        return None
    source, constants, errors = study.normalisation
    margin = -ndtri(tail) * np.hypot(errors[model], errors[0])
    parts = [
        _error(own, tolerance, tail),
        -_error(reference, tolerance, tail),
        Limits(0, -margin, margin),
    ]
    shifts = np.zeros(1)
    if study.bridged:
        # A trained estimator says nothing of how decisive a decisive data set is.
        if study.bridged.is_beside_a_learner or not (found := gaps(study, model)):
            return None
        if not found.is_reliable(tolerance):
            return None
        parts.append(mean_gap(found, tolerance, tail))
    else:
        dropped = (
            np.zeros((1, len(constants)))
            if study.dropped is None
            else study.dropped[study.completed]
        )
        shifts = (constants + dropped)[:, model] - (constants + dropped)[:, 0]
    if not np.isfinite(shifts).all():
        return None
    estimate, low, high = limits_of_sum(parts)
    return BiasBound(
        estimate=estimate + shifts.mean(),
        low=low + shifts.min(),
        high=high + shifts.max(),
        method="exact_draw",
        normalisation=source,
    )


def mixes_badly_elsewhere(study: Study, models: Iterable[int]) -> list[int]:
    """Returns those whose chains often disagree on others' data, where no exact draw tests them."""
    if "rhat" not in study.fits:
        return []
    rows = {at: study.completed & (study.true_model != at) for at in models}
    is_unmixed = study.fits["rhat"] > RHAT_LIMIT
    return [at for at, own in rows.items() if is_unmixed[own, at].sum() > _MOST_UNMIXED * own.sum()]


def _error(sample: ExactSample, tolerance: float, tail: float) -> Limits:
    """A ratio cannot fall below 0, so the size of any gross miss is added to the lower limit."""
    estimate, low, high = evidence_error(sample, tolerance, tail)
    missed = np.nan_to_num(sample.shortfall).clip(max=_LARGEST_SHORTFALL).mean()
    return Limits(estimate, low - missed, high)
