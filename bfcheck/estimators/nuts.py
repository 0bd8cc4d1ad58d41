"""Posterior draws by NUTS, for bridge sampling and for estimators that make no draws."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bfcheck.errors import FitError
from bfcheck.estimators.density import DensityEstimator
from bfcheck.estimators.fitting import Posterior
from bfcheck.evidence.bridge import diagnose
from bfcheck.models.base import Model, SamplerSettings
from bfcheck.records.evidence import Evidence
from bfcheck.spec.audit import Candidate


@dataclass(frozen=True)
class Nuts(DensityEstimator):
    """Gives draws and their diagnostics. The evidence itself is left as NaN."""

    method: str = "nuts"

    def estimate_model(
        self, model: Model, data: Mapping[str, Any], sampler: SamplerSettings, seed: int
    ) -> Posterior:
        return self.draws(model, data, sampler, seed)

    def draws(
        self, model: Model, data: Mapping[str, Any], sampler: SamplerSettings, seed: int
    ) -> Posterior:
        bound = model.bind(data, seed)
        chains = bound.sample(sampler)
        diagnostics, effective_size = diagnose(
            chains.points, chains.log_density, chains.divergences, chains.treedepth_hits
        )
        # The bridge takes the draws' densities from the sampler and the rest from `log_density`.
        recomputed = bound.log_density(chains.points[:, -1])
        if not np.allclose(recomputed, chains.log_density[:, -1], rtol=1e-8, atol=1e-6):
            raise FitError(
                "the sampler and the density disagree at the same point; check `bfcheck doctor`"
            )
        evidence = Evidence(estimate=math.nan, diagnostics=diagnostics)
        return Posterior(evidence, bound, chains, effective_size)

    def notes_on(self, candidate: Candidate, evidence: Evidence) -> list[str]:
        name, init = candidate.name, candidate.sampler.init
        if evidence.modes:
            return []
        if init == 0 or (isinstance(init, list) and len(init) == 1):
            return [f"The chains of {name} share one start, so R-hat cannot reveal another mode."]
        if evidence.diagnostics and evidence.diagnostics.chains == 1:
            return [f"{name} has one chain, so R-hat cannot reveal another mode."]
        return []
