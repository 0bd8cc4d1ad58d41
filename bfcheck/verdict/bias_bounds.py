"""Bounds the bias of a log Bayes factor by exact draws, where normalisation is measured too.

Exact draws compare an evidence with the integral of the program as it is written. The bias is the
difference of two such errors, plus that of the constants which the programs lack.
"""

import numpy as np
from scipy.special import ndtri

from bfcheck.records.result import BiasBound
from bfcheck.records.study import Study
from bfcheck.stats.evidence_errors import Limits, limits_of_sum
from bfcheck.verdict.checks.evidence import evidence_error, mean_gap
from bfcheck.verdict.checks.evidence_errors import (
    exact_sample,
    gaps,
    mean_shortfall,
    mixes_badly_elsewhere,
)


def bound_by_exact_draws(
    study: Study, model: int, tolerance: float, alpha: float
) -> BiasBound | None:
    """Returns the 1 − `alpha` interval of the bias against the reference, if there is one."""
    if not study.normalisation:
        return None
    (source, constants, errors), tail = study.normalisation, alpha / 2
    own, reference = (_error(study, at, tolerance, tail) for at in (model, 0))
    if not (own and reference):
        return None
    margin = -ndtri(tail) * np.hypot(errors[model], errors[0])
    parts = [own, -reference, Limits(0, -margin, margin)]
    shifts = np.zeros(1)
    if study.bridged:
        # A trained estimator says nothing of how decisive a decisive data set is.
        if study.bridged.is_only_up_to_decisive or not (found := gaps(study, model)):
            return None
        parts.append(mean_gap(found, tolerance, tail))
    else:
        added = constants + (0 if study.dropped is None else study.dropped[study.completed])
        shifts = added[..., model] - added[..., 0]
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


def _error(study: Study, model: int, tolerance: float, tail: float) -> Limits | None:
    """A ratio shows no miss as larger than the whole, nor any on another model's data sets."""
    if not (sample := exact_sample(study, model)) or mixes_badly_elsewhere(study, model):
        return None
    estimate, low, high = evidence_error(sample, tolerance, tail)
    return Limits(estimate, low - mean_shortfall(study, model), high)
