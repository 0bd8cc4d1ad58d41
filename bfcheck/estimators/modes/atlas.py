"""The regions of the posterior that a search has found, and how much each matters."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from bfcheck.base.arrays import Floats
from bfcheck.evidence.region import Region, centre_of

MOST_REGIONS = 400
_NEGLIGIBLE = 10
"""A region whose log evidence is this far below the total is not followed up."""


class Draws(NamedTuple):
    points: Floats
    values: Floats


@dataclass
class Orbit:
    """A mode with its images under the density's symmetries. Finding any of them finds all."""

    found_in: int
    """The round of the search."""
    least_log_mass: float
    most_log_mass: float
    """Rough bounds on the log evidence of each of its modes."""
    size: int = 1
    hits: int = 0
    """The number of starts that have led to it."""
    pilots: list[Draws] = field(default_factory=list)


class Atlas:
    def __init__(self) -> None:
        self.regions: list[tuple[Region, Orbit]] = []
        self.orbits: list[Orbit] = []

    @property
    def is_full(self) -> bool:
        return len(self.regions) > MOST_REGIONS

    @property
    def pilots(self) -> list[Draws]:
        """The draws from the regions that matter."""
        kept = (
            one
            for one in self.orbits
            if not self.is_negligible(one.most_log_mass + np.log(one.size))
        )
        return [pilot for orbit in kept for pilot in orbit.pilots]

    @property
    def best_region(self) -> Region | None:
        ranked = sorted(self.regions, key=lambda each: -each[1].least_log_mass)
        return ranked[0][0] if ranked else None

    def add(self, region: Region, orbit: Orbit, pilots: list[Draws]) -> None:
        if not orbit.pilots:
            self.orbits.append(orbit)
        self.regions.append((region, orbit))
        orbit.pilots += pilots

    def orbit_at(self, draws: Draws) -> Orbit | None:
        centre = centre_of(*draws)
        return next((own for region, own in self.regions if region.covers(*draws, centre)), None)

    def count_hits(self, points: Floats, values: Floats) -> None:
        is_counted = np.zeros(len(points), bool)
        for region, orbit in self.regions:
            is_inside = region.holds(points, values) & ~is_counted
            orbit.hits += int(is_inside.sum())
            is_counted |= is_inside

    def log_share(self, log_mass: float) -> float:
        """Returns a log evidence relative to that of all known regions."""
        return log_mass - logsumexp(self._log_masses()) if self.orbits else np.inf

    def is_negligible(self, log_mass: float) -> bool:
        return self.log_share(log_mass) < -_NEGLIGIBLE

    def share_of(self, is_counted: Callable[[Orbit], bool]) -> float:
        counted = [is_counted(each) for each in self.orbits]
        return float(softmax(self._log_masses()) @ counted) if counted else 0.0

    def _log_masses(self) -> list[float]:
        return [each.least_log_mass + np.log(each.size) for each in self.orbits]
