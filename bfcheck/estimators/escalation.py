"""An estimator that runs another with more and more draws, until its error is small enough."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bfcheck.base import limits
from bfcheck.estimators.fitting import ModelEstimator
from bfcheck.estimators.posterior import Posterior
from bfcheck.models.problem import Problem
from bfcheck.parallel.heartbeat import part, reached


class ContinuingEstimator(ModelEstimator, Protocol):
    def continue_model(self, posterior: Posterior, problem: Problem) -> Posterior: ...


@dataclass(frozen=True)
class Escalation:
    """Longer chains hold the shorter ones, so drawing more never hides a mode that was seen."""

    inner: ContinuingEstimator
    target_mcse: float
    most_draws: int
    """The most draws in each chain."""
    gives_up: bool = False
    """Whether to stop as soon as the target is out of reach, rather than get as near as allowed."""

    def estimate_model(self, problem: Problem) -> Posterior:
        first = self.inner.estimate_model(problem)
        return self.continued(first, problem)

    def continued(self, posterior: Posterior, problem: Problem) -> Posterior:
        """Goes on from the first attempt, which `inner` has made of this problem."""
        while draws := self._next_draws(posterior, problem.sampler.draws):
            done, evidence = posterior.chains.points.shape[1] / draws, posterior.evidence
            reached(done, evidence.estimate, evidence.mcse)
            with part(done, 1):
                posterior = self.inner.continue_model(posterior, problem.with_sampler(draws=draws))
        return posterior

    def _next_draws(self, posterior: Posterior, first_draws: int) -> int | None:
        """Returns the length of the next attempt's chains, or None if this attempt is the last."""
        evidence, (chains, draws, dimension) = posterior.evidence, posterior.chains.points.shape
        if not evidence.mcse:
            return None
        is_unmixed = bool(evidence.diagnostics and evidence.diagnostics.is_unmixed)
        most = min(
            self.most_draws,
            limits.ITERATIONS,
            limits.DRAWS_TIMES_PARAMETERS // (chains * dimension),
        )
        shortfall = (evidence.mcse / self.target_mcse) ** 2
        if is_unmixed:
            # Chains that still disagree by then will not be reconciled by more draws.
            is_last = draws >= 4 * first_draws
        else:
            is_last = shortfall <= 1 or (self.gives_up and draws * shortfall > 2 * most)
        if is_last or draws >= most:
            return None
        growth = np.clip(1.2 * shortfall, *((2, 4) if is_unmixed else (1.5, 16)))
        return min(most, math.ceil(draws * growth))
