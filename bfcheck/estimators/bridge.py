"""The estimators `bridge` and `warp3`: bridge sampling of NUTS draws."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bfcheck.estimators.fitting import Posterior
from bfcheck.estimators.nuts import Nuts
from bfcheck.evidence.bridge import bridge
from bfcheck.models.base import Model, SamplerSettings


class Bridge(Nuts):
    def estimate_model(
        self, model: Model, data: Mapping[str, Any], sampler: SamplerSettings, seed: int
    ) -> Posterior:
        posterior = super().estimate_model(model, data, sampler, seed)
        chains, density = posterior.chains, posterior.model.log_density
        rng, warp = np.random.default_rng(seed), self.method == "warp3"
        evidence = bridge(chains.points, chains.log_density, density, rng, warp=warp)
        diagnostics = {"diagnostics": posterior.evidence.diagnostics}
        return replace(posterior, evidence=evidence.model_copy(update=diagnostics))
