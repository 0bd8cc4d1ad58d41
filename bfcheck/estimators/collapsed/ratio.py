"""The posterior's ratio to the collapsed proposal, for the audit's exact draws."""

from contextlib import suppress

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.base.errors import FitError
from bfcheck.estimators.collapsed.proposal import CollapsedProposal
from bfcheck.evidence.bridge import bridge

_MEASURED = 1200
_MOST_MEASURED_EFFECTS = 200
"""With more, a normal distribution overlaps the proposal too little to measure its mass."""
_CLEAR = 4


class CollapsedRatio:
    """Exact draws cannot see a wrong constant in the proposal, so its mass is measured first."""

    def __init__(self, proposal: CollapsedProposal, seed: int) -> None:
        self._proposal, self.log_density = proposal, proposal.model.bound.log_density
        self._log_mass = 0.0
        if proposal.model.effects.size <= _MOST_MEASURED_EFFECTS:
            with suppress(FitError):
                self._log_mass = self._clear_log_mass(seed)

    def _clear_log_mass(self, seed: int) -> float:
        proposal = self._proposal
        points = np.vstack([each.sides[0] for each in proposal.pairs(_MEASURED, [seed, 3])])
        # A normal distribution is fitted to them, which a few far draws would make useless.
        low, high = np.quantile(points, [0.1, 0.9], axis=0)

        def is_near(rows: Floats) -> Bools:
            return (np.abs(rows - (low + high) / 2) < 3 * (high - low)).all(axis=1)

        def where_near(rows: Floats) -> Floats:
            return np.where(is_near(rows), proposal.log_density(rows), -np.inf)

        near, rng = points[is_near(points)], np.random.default_rng([seed, 4])
        share = max(1, len(near)) / len(points)
        found = bridge(near[np.newaxis], where_near(near)[np.newaxis], where_near, rng).evidence
        error = np.sqrt((found.mcse or 0) ** 2 + (1 - share) / share / len(points))
        log_mass = found.estimate - np.log(share)
        return float(log_mass) if abs(log_mass) > _CLEAR * error and not found.warnings else 0.0

    def at(self, points: Floats, values: Floats) -> Floats:
        weights = self._proposal.log_weights_at(points.reshape(-1, points.shape[2]))
        return weights.reshape(values.shape) + self._log_mass

    def at_proposed(
        self, count: int, dimension: int, rng: np.random.Generator
    ) -> tuple[Floats, int]:
        batches = self._proposal.pairs(count // 2, [int(rng.integers(2**31)), 5])
        weights = np.concatenate([each.log_weights.ravel() for each in batches])
        return weights + self._log_mass, int(np.isneginf(weights).sum())
