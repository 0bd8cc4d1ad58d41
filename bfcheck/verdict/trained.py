"""The premise `integral` of a trained estimator, whose second route is to count true models.

Among fresh simulations with a computed Bayes factor near 10, one model should be true 10 times as
often as the other.
"""

import itertools
import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.records.premise import (
    Premise,
    PremiseName,
    PremiseStatus,
    integral_premise,
    worst_of,
)
from bfcheck.records.study import Study
from bfcheck.stats.evidence_errors import Limits
from bfcheck.stats.local_bias import bias_near

INFORMATION = 100
"""It gives a bias with a standard error of 0.1."""
_LEVEL = 0.95
_CHANCE_TOLERANCE = 0.1
_BETTER = (
    "Raise `estimator.simulations`, give a few `summaries` that tell the models apart, or use "
    "another estimator."
)


class _Pair(NamedTuple):
    """The log Bayes factors of one model over another, in the simulations from either."""

    own: Floats
    others: Floats
    log_prior_odds: float

    @staticmethod
    def of(study: Study, model: int, other: int) -> "_Pair":
        assert study.tried is not None
        log_bf = study.log_evidence[:, model] - study.log_evidence[:, other]
        odds = math.log(study.tried[model] / study.tried[other])
        return _Pair(log_bf[study.true_model == model], log_bf[study.true_model == other], odds)

    def bias_near(self, log_bf: float, information: float) -> Limits:
        log_odds = np.append(self.own, self.others) + self.log_prior_odds
        is_own = np.arange(log_odds.size) < self.own.size
        return bias_near(log_bf + self.log_prior_odds, log_odds, is_own, information, _LEVEL)


def calibrated_at(
    log_evidence: Floats, study: Study, tolerance: float, assumed: Collection[PremiseName]
) -> list[Premise]:
    """Decides it for one data set, whose log Bayes factors may be off by `tolerance`."""
    reference, *others = study.design.models
    premises = []
    for at, name in enumerate(others, 1):
        log_bf = log_evidence[at] - log_evidence[0]
        bias = _Pair.of(study, at, 0).bias_near(log_bf, INFORMATION)
        status = _status(bias.low, bias.high, tolerance)
        detail = f"On fresh simulations like these data, any bias is within ±{tolerance:.2f}."
        if status != "established":
            detail = (
                f"On fresh simulations with a log BF of {name} near {log_bf:.1f}, its bias lies "
                f"between {bias.low:.2f} and {bias.high:.2f}, not within ±{tolerance:.2f}. "
                f"{_BETTER}"
            )
        premises += [integral_premise(each, status, detail, assumed) for each in (reference, name)]
    return worst_of(premises)


def chances_supported(
    study: Study, threshold: float, information: float
) -> Iterator[tuple[str, PremiseStatus, str]]:
    """Decides for each model and rival whether calibrated Bayes factors would give its chances."""
    names, cut = study.design.models, math.log(threshold)
    for model, other in itertools.permutations(range(len(names)), 2):
        pair = _Pair.of(study, model, other)
        bias = pair.bias_near(cut, information)
        chance, most, least = (
            float(np.mean(pair.own >= cut + x)) for x in (0, bias.low, bias.high)
        )
        status = _status(least - chance, most - chance, _CHANCE_TOLERANCE)
        detail = (
            f"Calibration on fresh simulations supports the chances to within "
            f"{100 * _CHANCE_TOLERANCE:g} points."
        )
        if status != "established":
            detail = (
                f"On fresh simulations from {names[model]}, {chance:.0%} reach the threshold over "
                f"{names[other]}, but with calibrated Bayes factors {least:.0%} to {most:.0%} "
                f"would. {_BETTER}"
            )
        yield from ((names[each], status, detail) for each in (model, other))


def _status(low: float, high: float, tolerance: float) -> PremiseStatus:
    if -tolerance <= low and high <= tolerance:
        return "established"
    return "violated" if low > tolerance or high < -tolerance else "unknown"
