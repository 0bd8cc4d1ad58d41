"""The posterior's ratio to the collapsed proposal, for the audit's exact draws."""

from contextlib import suppress

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.base.errors import FitError
from bfcheck.estimators.collapsed.proposal import CollapsedProposal
from bfcheck.evidence.bridge import bridge
from bfcheck.stan.engines.sampling import stan_seed

_MEASURED = 800
_MOST_MEASURED_EFFECTS = 200
"""With more, a normal distribution overlaps the proposal too little to measure its mass."""
_CLEAR = 4


class CollapsedRatio:
    def __init__(self, proposal: CollapsedProposal) -> None:
        self._proposal, self.log_density = proposal, proposal.model.bound.log_density

    def log_mass(self, rng: np.random.Generator) -> float:
        """Measures it by bridge sampling. It is taken as 0 unless it clearly is not."""
        if self._proposal.model.effects.size <= _MOST_MEASURED_EFFECTS:
            with suppress(FitError):
                return self._clear_log_mass(rng)
        return 0.0

    def _clear_log_mass(self, rng: np.random.Generator) -> float:
        proposal = self._proposal
        points = np.vstack([each.sides[0] for each in proposal.pairs(_MEASURED, [stan_seed(rng)])])
        # A normal distribution is fitted to them, which a few far draws would make useless.
        low, high = np.quantile(points, [0.1, 0.9], axis=0)

        def is_near(rows: Floats) -> Bools:
            return (np.abs(rows - (low + high) / 2) < 3 * (high - low)).all(axis=1)

        def where_near(rows: Floats) -> Floats:
            return np.where(is_near(rows), proposal.log_density(rows), -np.inf)

        near = points[is_near(points)]
        share = max(1, len(near)) / len(points)
        found = bridge(near[np.newaxis], where_near(near)[np.newaxis], where_near, rng).evidence
        error = np.sqrt((found.mcse or 0) ** 2 + (1 - share) / share / len(points))
        log_mass = found.estimate - np.log(share)
        return float(log_mass) if abs(log_mass) > _CLEAR * error and not found.warnings else 0.0

    def at(self, points: Floats, values: Floats) -> Floats:
        weights = self._proposal.log_weights_at(points.reshape(-1, points.shape[2]))
        return weights.reshape(values.shape)

    def at_proposed(
        self, count: int, dimension: int, rng: np.random.Generator
    ) -> tuple[Floats, int]:
        batches = self._proposal.pairs(count // 2, [stan_seed(rng)])
        weights = np.concatenate([each.log_weights.ravel() for each in batches])
        return weights, int(np.isneginf(weights).sum())
