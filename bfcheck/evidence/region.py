"""The part of the parameter space that some draws have explored."""

from dataclasses import dataclass

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.evidence.proposal import Proposal, fit_to_piece


@dataclass(frozen=True)
class Region:
    """The ranges of the draws' coordinates and density, and a normal distribution fitted to them.

    A narrow mode within a wide one lies in those ranges, but is higher than the normal predicts.
    """

    normal: Proposal
    low: Floats
    high: Floats
    """The limits of each coordinate, and then of the log density."""
    farthest: float
    """The least log density of `normal` at a draw."""
    most_excess: float
    """A limit on the log of the posterior's density over that of `normal`."""
    most_log_mass: float
    """An upper bound on the log evidence of the region, by Gibbs' inequality."""

    @staticmethod
    def around(points: Floats, values: Floats) -> "Region":
        """`points` holds consecutive draws, and `values` their log densities."""
        half = len(points) // 2
        normal, features = fit_to_piece(points[:half]), np.c_[points, values]
        held_out = normal.log_density(points[half:])
        excess = values[half:] - held_out
        limits = features.min(axis=0), features.max(axis=0)
        return Region(normal, *limits, held_out.min(), np.quantile(excess, 0.95) + 1, excess.mean())

    def covers(self, points: Floats, values: Floats, centre: Floats) -> bool:
        """Whether typical ones of these points lie in it. `centre` is their `centre_of`."""
        is_within = ((self.low <= centre) & (centre <= self.high)).all()
        return bool(is_within and self._are_usual(points, values).mean() > 0.3)

    def holds(self, points: Floats, values: Floats) -> Bools:
        """Whether each point lies in it. A point at its peak may be higher than any draw."""
        is_within = ((self.low[:-1] <= points) & (points <= self.high[:-1])).all(axis=1)
        is_within &= values <= self.high[-1] + points.shape[1] / 2
        is_within[is_within] = self._are_usual(points[is_within], values[is_within])
        return is_within

    def _are_usual(self, points: Floats, values: Floats) -> Bools:
        expected = self.normal.log_density(points)
        return (expected >= self.farthest) & (values - expected <= self.most_excess)


def centre_of(points: Floats, values: Floats) -> Floats:
    return np.median(np.c_[points, values], axis=0)
