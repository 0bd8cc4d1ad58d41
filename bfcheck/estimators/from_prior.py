"""Short runs of sequential Monte Carlo from the prior, whose particles may reach another mode."""

import math
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.estimators.cross_check import MATTERS
from bfcheck.estimators.starts import Starts
from bfcheck.evidence.smc import Start, Tempering, pool_runs
from bfcheck.records.evidence import Evidence

MOST_PARAMETERS = 50
_MOST_TEMPERATURES = 60
"""Past either limit, the runs differ too much to show even a mode as large as all the others."""


class Effort(NamedTuple):
    runs: int
    particles: int
    scouts: int
    """How many chains a search for modes may start from the particles in vain."""
    errors: float
    """The gap between the two estimates, in standard errors, that counts as a disagreement."""


EFFORTS = Effort(4, 40, 4, 3), Effort(8, 150, 32, 4)
"""The second is spent only on a disagreement, so that chance alone raises no alarm."""


class Opinion(NamedTuple):
    estimate: float
    mcse: float
    points: Floats
    values: Floats

    def finds_more_than(self, evidence: Evidence, effort: Effort) -> bool:
        """Less means nothing, since the particles often fall short of what chains have found."""
        error = math.hypot(self.mcse, evidence.mcse or 0)
        return self.estimate - evidence.estimate > max(MATTERS, effort.errors * error)


def opinion_from_prior(starts: Starts, effort: Effort) -> Opinion:
    """Raises `FitError` if there are no draws from the prior, or the pilot run takes too long."""
    start, gradient = Start.like(starts.prior_draws().points), starts.bound.with_gradient
    tempering = Tempering(start, gradient, effort.particles, _MOST_TEMPERATURES, starts.rng)
    runs = [tempering.run(effort.particles) for _ in range(effort.runs)]
    estimates, errors, points, values = zip(*runs, strict=True)
    return Opinion(*pool_runs(estimates, errors), np.concatenate(points), np.concatenate(values))
