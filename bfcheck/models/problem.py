"""What an estimator of one model's evidence is given."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from bfcheck.models.base import Model
from bfcheck.stan.engines.sampling import BoundModel, SamplerSettings


@dataclass(frozen=True)
class Problem:
    """A model with its data, the sampler's settings and a seed."""

    model: Model
    data: Mapping[str, Any]
    sampler: SamplerSettings
    seed: int

    def bind(self) -> BoundModel:
        return self.model.bind(self.data, self.seed)

    def with_sampler(self, **settings: Any) -> "Problem":
        """Returns the problem with these of the sampler's settings changed."""
        return replace(self, sampler=replace(self.sampler, **settings))
