"""Rough fits, made precise only where a Bayes factor lies near a threshold."""

import math
from dataclasses import dataclass, replace

import numpy as np

from bfcheck.estimators.base import Estimate, Estimator, Request
from bfcheck.records.simulation import Design
from bfcheck.simulate.session import Session
from bfcheck.stats.probabilities import log_inclusion_bf

ROUGH_MCSE, FINEST_MCSE = 0.15, 0.04
_ERRORS = 3.5
"""A Bayes factor this many Monte Carlo errors from the threshold is clearly on its side."""


@dataclass(frozen=True)
class Refining(Estimator):
    inner: Estimator
    design: Design
    threshold: float

    def estimate(self, session: Session, request: Request) -> Estimate:
        rough, design = self.inner.estimate(session, request), self.design
        values = np.array([each.estimate for each in rough.evidence])
        sets = [log_inclusion_bf(values, design.priors, design.having(x)) for x in design.inclusion]
        with np.errstate(invalid="ignore"):
            log_bfs = np.append(np.subtract.outer(values, values), sets)
        distance = np.abs(np.abs(np.nan_to_num(log_bfs)) - math.log(self.threshold)).min()
        errors = sorted(each.mcse or 0 for each in rough.evidence)
        if distance > _ERRORS * math.hypot(*errors[-2:]) or errors[-1] <= FINEST_MCSE:
            return rough
        needed = max(FINEST_MCSE, round(float(distance) / _ERRORS / math.sqrt(2), 2))
        return self.inner.estimate(session, replace(request, mcse=needed))
