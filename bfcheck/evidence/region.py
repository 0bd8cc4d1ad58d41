"""The part of the parameter space that some draws have explored."""

from dataclasses import dataclass

import numpy as np

from bfcheck.arrays import Bools, Floats
from bfcheck.evidence.proposal import Proposal, fit_to_piece


@dataclass(frozen=True)
class Region:
    """The ranges of the draws' coordinates, of their density, and of their distance from the mean.

    The density's range tells a narrow mode from a wide one around it.
    """

    normal: Proposal
    low: Floats
    high: Floats
    """The limits of each coordinate, and then of the log density."""
    farthest: float
    """The least density of `normal` at a draw."""
    most_log_mass: float
    """An upper bound on the log evidence of the region, by Gibbs' inequality."""

    @staticmethod
    def around(points: Floats, values: Floats) -> "Region":
        """`points` holds consecutive draws, and `values` their log densities."""
        half = len(points) // 2
        normal, features = fit_to_piece(points[:half]), np.c_[points, values]
        held_out = normal.log_density(points[half:])
        bound = float(np.mean(values[half:] - held_out))
        return Region(normal, features.min(axis=0), features.max(axis=0), held_out.min(), bound)

    def covers(self, points: Floats, centre: Floats) -> bool:
        """Whether typical ones of these points lie in it. `centre` is their `centre_of`."""
        is_within = ((self.low <= centre) & (centre <= self.high)).all()
        return bool(is_within and np.median(self.normal.log_density(points)) >= self.farthest)

    def holds(self, points: Floats, values: Floats) -> Bools:
        """Whether each point lies in it. A point at its peak may be higher than any draw."""
        is_within = ((self.low[:-1] <= points) & (points <= self.high[:-1])).all(axis=1)
        is_within &= values <= self.high[-1] + points.shape[1] / 2
        is_within[is_within] = self.normal.log_density(points[is_within]) >= self.farthest
        return is_within


def centre_of(points: Floats, values: Floats) -> Floats:
    return np.median(np.c_[points, values], axis=0)
