"""The estimators `bridge` and `warp3`: bridge sampling of NUTS draws."""

from dataclasses import dataclass, replace

import numpy as np

from bfcheck.base.errors import FitError
from bfcheck.estimators.base import Request
from bfcheck.estimators.escalation import Escalation
from bfcheck.estimators.fitting import ModelEstimator
from bfcheck.estimators.nuts import Nuts
from bfcheck.estimators.posterior import Posterior
from bfcheck.estimators.settings import Goal
from bfcheck.evidence.bridge import bridge
from bfcheck.inputs.audit import Candidate
from bfcheck.models.base import Model
from bfcheck.models.problem import Problem


@dataclass(frozen=True)
class Bridge(Nuts):
    flexible: bool = False
    """Whether the proposal may be a mixture."""
    enough: float = 0.0
    """A Monte Carlo error that need not be improved on."""

    def fitter(self, candidate: Candidate, request: Request, goal: Goal | None) -> ModelEstimator:
        return Escalation(replace(self, enough=goal.mcse), *goal) if goal else self

    def estimate_model(self, problem: Problem) -> Posterior:
        return self.bridged(self.draws(problem), problem.seed)

    def continue_model(self, posterior: Posterior, problem: Problem) -> Posterior:
        return self.bridged(super().continue_model(posterior, problem), problem.seed)

    def bridged(self, posterior: Posterior, seed: int) -> Posterior:
        chains, bound = posterior.chains, posterior.model
        try:
            evidence, ratio = bridge(
                chains.points,
                chains.log_density,
                bound.log_density,
                np.random.default_rng(seed),
                warp=self.method == "warp3",
                flexible=self.flexible,
                gradient=bound.gradient,
                enough=self.enough,
            )
        except FitError as error:
            raise FitError(str(error), posterior.evidence.diagnostics) from None
        evidence = evidence.model_copy(update={"diagnostics": posterior.evidence.diagnostics})
        return replace(posterior, evidence=evidence, ratio=(lambda: ratio) if ratio else None)


class SecondEstimate(Bridge):
    """For comparison with another estimator. Where the bridge fails, the draws are still of use."""

    def bridged(self, posterior: Posterior, seed: int) -> Posterior:
        try:
            return super().bridged(posterior, seed)
        except FitError:
            return posterior


def for_draws(*models: Model) -> Nuts:
    """Returns plain NUTS, unless the evidence is needed to weigh the two sides of a gap."""
    return Bridge("bridge") if any(each.sides for each in models) else Nuts()
