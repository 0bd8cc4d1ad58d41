"""The estimators `bridge` and `warp3`: bridge sampling of NUTS draws."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bfcheck.errors import FitError
from bfcheck.estimators.fitting import Posterior
from bfcheck.estimators.nuts import Nuts
from bfcheck.evidence.bridge import bridge
from bfcheck.models.base import Model, SamplerSettings


@dataclass(frozen=True)
class Bridge(Nuts):
    flexible: bool = False
    """Whether the proposal may be a mixture."""

    def estimate_model(
        self, model: Model, data: Mapping[str, Any], sampler: SamplerSettings, seed: int
    ) -> Posterior:
        return self.bridged(self.draws(model, data, sampler, seed), seed)

    def bridged(self, posterior: Posterior, seed: int) -> Posterior:
        chains, density = posterior.chains, posterior.model.log_density
        rng, warp = np.random.default_rng(seed), self.method == "warp3"
        try:
            evidence = bridge(
                chains.points, chains.log_density, density, rng, warp=warp, flexible=self.flexible
            )
        except FitError as error:
            raise FitError(str(error), posterior.evidence.diagnostics) from None
        diagnostics = {"diagnostics": posterior.evidence.diagnostics}
        return replace(posterior, evidence=evidence.model_copy(update=diagnostics))
