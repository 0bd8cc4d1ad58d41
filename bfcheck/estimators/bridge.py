"""The estimators `bridge` and `warp3`: bridge sampling of NUTS draws."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bfcheck.base.errors import FitError
from bfcheck.estimators.base import Request
from bfcheck.estimators.escalation import Escalation
from bfcheck.estimators.fitting import FitSettings
from bfcheck.estimators.nuts import Nuts
from bfcheck.estimators.posterior import Posterior
from bfcheck.evidence.bridge import bridge
from bfcheck.inputs.audit import Audit, Candidate
from bfcheck.models.base import Model
from bfcheck.stan.engines.sampling import SamplerSettings


@dataclass(frozen=True)
class Bridge(Nuts):
    flexible: bool = False
    """Whether the proposal may be a mixture."""
    enough: float = 0.0
    """A Monte Carlo error that need not be improved on."""

    def fit_settings(self, audit: Audit, candidate: Candidate, request: Request) -> FitSettings:
        settings = super().fit_settings(audit, candidate, request)
        if not isinstance(escalation := settings.estimator, Escalation):
            return settings
        inner = replace(self, enough=escalation.target_mcse)
        return replace(settings, estimator=replace(escalation, inner=inner))

    def estimate_model(
        self, model: Model, data: Mapping[str, Any], sampler: SamplerSettings, seed: int
    ) -> Posterior:
        return self.bridged(self.draws(model, data, sampler, seed), seed)

    def continue_model(
        self,
        posterior: Posterior,
        model: Model,
        data: Mapping[str, Any],
        sampler: SamplerSettings,
        seed: int,
    ) -> Posterior:
        return self.bridged(super().continue_model(posterior, model, data, sampler, seed), seed)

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
