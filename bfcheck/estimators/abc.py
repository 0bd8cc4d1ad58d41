"""The estimator `abc`: the share of each model among the simulations nearest to the data."""

from collections.abc import Mapping
from typing import Any

from bfcheck.base.arrays import Floats, Ints
from bfcheck.estimators.classifier import Learner
from bfcheck.estimators.learned.abc import RejectionTable
from bfcheck.simulate.workers import Workers


class Abc(Learner):
    most_simulations = 200_000
    study_size = 2000

    def learn(
        self, workers: Workers, purpose: str, features: Floats, labels: Ints
    ) -> RejectionTable:
        return RejectionTable.build(features, labels)

    def load(self, arrays: Mapping[str, Any]) -> RejectionTable:
        return RejectionTable.from_arrays(arrays)
