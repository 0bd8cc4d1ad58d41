"""Rejection ABC (approximate Bayesian computation) for Bayes factors.

It counts how many of the simulations nearest to the data came from each model. The estimate is
biased unless the summaries are sufficient for the choice between the models.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from bfcheck.base.arrays import Bools, Floats, Ints
from bfcheck.estimators.learned.scaling import count_by_model, finite_matrix, robust_units

# Jeffreys' half count keeps the estimate finite when a model has no accepted simulation.
_PSEUDO_COUNT = 0.5
# Squared distances equal but for the rounding of single-precision summaries are ties.
_TIE_SHARE = 1e-4
_TIE_FLOOR = 1e-12
_RANGE_MARGIN = 0.1
_QUERIES_AT_ONCE = 16


@dataclass(frozen=True)
class RejectionTable:
    """The summaries of many simulated data sets, and the model that each came from."""

    centre: Floats
    scale: Floats
    points: Floats
    """The summaries, centred and scaled."""
    labels: Ints
    least_accepted: Ints
    """How many of the nearest simulations are accepted. Any that tie with them are accepted too."""

    @classmethod
    def build(cls, summaries: Floats, labels: Ints) -> Self:
        """Make a table from a row of summaries for each simulation.

        `labels` number the models from zero. √n of n simulations are accepted.
        """
        summaries = finite_matrix(summaries).astype(np.float64)
        count_by_model(labels, least=1)
        centre, scale = robust_units(summaries)
        least = math.isqrt(len(labels))
        points = (summaries - centre) / scale
        return cls(centre, scale, points, np.asarray(labels), np.asarray(least))

    def accepted(self, summaries: Floats) -> Ints:
        """Count the accepted simulations. The result has shape (data sets, models)."""
        queries = self._scaled(summaries)
        # Squared distances less the query's own squared length, which leaves their order alone.
        lengths = np.vecdot(self.points, self.points)
        last, models = int(self.least_accepted) - 1, self.labels.max() + 1
        accepted = []
        # A search tree would be faster for two summaries, but fifty times slower for twenty.
        for block in np.array_split(queries, 1 + len(queries) // _QUERIES_AT_ONCE):
            for query, distances in zip(block, -2 * block @ self.points.T, strict=True):
                distances += lengths
                radius = np.partition(distances, last)[last]
                slack = _TIE_SHARE * abs(radius + query @ query) + _TIE_FLOOR
                within = distances <= radius + slack
                accepted.append(np.bincount(self.labels[within], minlength=models))
        return np.array(accepted)

    def log_evidence(self, summaries: Floats) -> Floats:
        """Return each model's log Bayes factor over the first, with shape (data sets, models)."""
        log_rates = np.log((self.accepted(summaries) + _PSEUDO_COUNT) / np.bincount(self.labels))
        return log_rates - log_rates[:, :1]

    def spread(self, summaries: Floats) -> Floats:
        """Return the binomial standard error of `log_evidence`, which does not include its bias."""
        variances = 1 / (self.accepted(summaries) + _PSEUDO_COUNT)
        return np.pad(np.sqrt(variances[:, 1:] + variances[:, :1]), ((0, 0), (1, 0)))

    def outside_training(self, summaries: Floats) -> Bools:
        """Flag the data sets that have a summary well beyond its range in the simulations."""
        lowest, highest = self.points.min(axis=0), self.points.max(axis=0)
        margin = _RANGE_MARGIN * (highest - lowest)
        queries = self._scaled(summaries)
        return ((queries < lowest - margin) | (queries > highest + margin)).any(axis=1)

    def to_arrays(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> Self:
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})

    def _scaled(self, summaries: Floats) -> Floats:
        return (finite_matrix(summaries, len(self.centre)) - self.centre) / self.scale
