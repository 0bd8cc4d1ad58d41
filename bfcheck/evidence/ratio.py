"""The ratio of a posterior's density to a proposal's, which is all that a bridge averages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.evidence.proposal import MixtureProposal, Proposal

LogDensity = Callable[[Floats], Floats]
_VALUES_AT_ONCE = 500_000


class Ratio(Protocol):
    """Gives log(unnormalised posterior / proposal), as `DensityRatio` describes."""

    @property
    def log_density(self) -> LogDensity: ...

    def log_mass(self, rng: np.random.Generator) -> float:
        """Returns the log of the integral of what the proposal gives as its density."""

    def at(self, points: Floats, values: Floats) -> Floats: ...

    def at_proposed(
        self, count: int, dimension: int, rng: np.random.Generator
    ) -> tuple[Floats, int]: ...


@dataclass(frozen=True)
class DensityRatio:
    """The ratio to a normal distribution, or to a mixture of them."""

    log_density: LogDensity
    proposal: Proposal | MixtureProposal
    warps: bool = False
    """For Warp-III, the posterior is averaged with its mirror image about the proposal's mean."""

    def log_mass(self, rng: np.random.Generator) -> float:
        return 0.0

    def at(self, points: Floats, values: Floats) -> Floats:
        """Returns the ratios at draws given as [chain, draw, coordinate], with these densities."""
        rows = points.reshape(-1, points.shape[2])
        ratios = self._symmetrised(rows, values.ravel()) - self.proposal.log_density(rows)
        return ratios.reshape(values.shape)

    def at_proposed(
        self, count: int, dimension: int, rng: np.random.Generator
    ) -> tuple[Floats, int]:
        """Returns the ratios at fresh points from the proposal, and how many have no density."""
        batches, impossible, step = [], 0, max(1, _VALUES_AT_ONCE // dimension)
        for start in range(0, count, step):
            points, proposed = self.proposal.draw(min(step, count - start), rng)
            values = self.log_density(points)
            impossible += int(np.isneginf(values).sum())
            batches.append(self._symmetrised(points, values) - proposed)
        return np.concatenate(batches), impossible

    def _symmetrised(self, points: Floats, values: Floats) -> Floats:
        if not self.warps:
            return values
        assert isinstance(self.proposal, Proposal)
        return np.logaddexp(values, self.log_density(2 * self.proposal.mean - points)) - np.log(2)
