"""The estimate that importance weights give, and whether they are even enough to give one."""

import math

import numpy as np
from scipy.special import logsumexp, softmax

from bfcheck.base.arrays import Floats
from bfcheck.records.evidence import PARETO_K_LIMIT, Evidence, Weights
from bfcheck.stats.tails import pareto_index

LEAST_EFFICIENCY = 0.03
_DOMINANT_SHARE = 0.03
_LEAST_ERROR = 1e-6


def mean_of_sides(log_weights: Floats) -> Floats:
    """A draw and its mirror image count as one, whose weight is the mean of theirs."""
    return np.logaddexp(*log_weights.T) - math.log(2)


def effective_size(log_weights: Floats) -> float:
    if not np.isfinite(log_weights).any():
        return 0.0
    weights = softmax(log_weights)
    return float(1 / (weights @ weights))


def efficiency(log_weights: Floats) -> float:
    """Returns the share of the draws that is effective."""
    return effective_size(log_weights) / log_weights.size


def error_of(log_weights: Floats) -> float:
    return math.sqrt(
        max(_LEAST_ERROR**2, 1 / max(1, effective_size(log_weights)) - 1 / log_weights.size)
    )


def are_poor(log_weights: Floats) -> bool:
    """Whether few count, or a heavy tail dominates them, so that their spread shows no error."""
    if efficiency(log_weights) < LEAST_EFFICIENCY:
        return True
    weights = softmax(log_weights)
    return bool(weights.max() > _DOMINANT_SHARE and (pareto_index(weights) or 0) > PARETO_K_LIMIT)


def evidence_of(log_weights: Floats, effects: int) -> Evidence:
    size = Weights(draws=log_weights.size, effective=effective_size(log_weights), effects=effects)
    estimate = float(logsumexp(log_weights)) - math.log(log_weights.size)
    return Evidence(estimate=estimate, mcse=error_of(log_weights), weights=size)


def covariance(one: Floats, other: Floats) -> float:
    """Returns that of two log evidences whose first draws were made from the same numbers."""
    first, second = (softmax(each) - 1 / each.size for each in (one, other))
    shared = min(one.size, other.size)
    return float(first[:shared] @ second[:shared])
