"""The premise `integral` of a trained estimator, whose second route is to count true models.

Among fresh simulations with a computed Bayes factor near 10, one model should be true 10 times as
often as the other.
"""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Floats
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
    "Raise `estimator.simulations`, choose `summaries` that tell the models apart, or use "
    "another estimator."
)


class _Pair(NamedTuple):
    """The log Bayes factors of one model over another, in the simulations from either."""

    log_bf: Floats
    is_own: Bools
    log_prior_odds: float

    @staticmethod
    def of(study: Study, log_evidence: Floats, model: int, other: int) -> "_Pair":
        assert study.tried is not None
        rows = np.isin(study.true_model, [model, other])
        log_bf = log_evidence[rows, model] - log_evidence[rows, other]
        odds = math.log(study.tried[model] / study.tried[other])
        return _Pair(log_bf, study.true_model[rows] == model, odds)

    def bias_near(self, distances: Floats, information: float) -> Limits:
        log_odds = self.log_bf + self.log_prior_odds
        return bias_near(distances, log_odds, self.is_own, information, _LEVEL)

    def chances(self, cut: float, information: float) -> Limits:
        """Returns the share that reach the cut, with the limits of that share once calibrated."""
        bias, own = self.bias_near(np.abs(self.log_bf - cut), information), self.log_bf[self.is_own]
        return Limits(*(float(np.mean(own >= cut + each)) for each in (0, bias.high, bias.low)))


def calibrated_at(
    log_evidence: Floats,
    by_witness: Sequence[float],
    study: Study,
    tolerance: float,
    assumed: Collection[PremiseName],
) -> list[Premise]:
    """Decides it for one data set, whose log Bayes factors may be off by `tolerance`."""
    reference, *others = study.design.models
    premises = []
    for at, name in enumerate(others, 1):
        pair = _Pair.of(study, study.log_evidence, at, 0)
        distances = np.abs(pair.log_bf - (log_evidence[at] - log_evidence[0]))
        if study.witness is not None:
            # It only chooses the simulations, so a poor witness raises no false alarm.
            witness = _Pair.of(study, study.witness, at, 0)
            distances = np.hypot(distances, witness.log_bf - by_witness[at])
        bias = pair.bias_near(distances, INFORMATION)
        status = _status(bias.low, bias.high, tolerance)
        detail = f"On fresh simulations like these data, any bias is within ±{tolerance:.2f}."
        if status != "established":
            detail = (
                f"On fresh simulations like these data, the bias of the log BF of {name} lies "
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
    for pair in itertools.permutations(range(len(names)), 2):
        chance, least, most = _Pair.of(study, study.log_evidence, *pair).chances(cut, information)
        rival = "with calibrated Bayes factors"
        if study.witness is not None:
            better = _Pair.of(study, study.witness, *pair).chances(cut, information)
            if better.low > max(most, chance + _CHANCE_TOLERANCE):
                least, most, rival = better.low, better.high, "by a network that sees more of them"
        status = _status(least - chance, most - chance, _CHANCE_TOLERANCE)
        detail = (
            f"Calibration on fresh simulations supports the chances to within "
            f"{100 * _CHANCE_TOLERANCE:g} points."
        )
        if status != "established":
            span = " to ".join(dict.fromkeys([f"{least:.0%}", f"{most:.0%}"]))
            detail = (
                f"Of fresh simulations from {names[pair[0]]}, {chance:.0%} reach the threshold "
                f"over {names[pair[1]]}, but {rival} {span} would. {_BETTER}"
            )
        yield from ((names[each], status, detail) for each in pair)


def _status(low: float, high: float, tolerance: float) -> PremiseStatus:
    if -tolerance <= low and high <= tolerance:
        return "established"
    return "violated" if low > tolerance or high < -tolerance else "unknown"
