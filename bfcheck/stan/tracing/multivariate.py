"""Stan's distributions of a vector or a matrix, as the functions of a graph's nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.stan.families.family import Family, Multivariate
from bfcheck.stan.families.numerics import OneByOne
from bfcheck.stan.tracing.containers import filled


@dataclass(frozen=True, eq=False)
class Joint:
    """One use of such a distribution, as a function of its elements and then its other nodes."""

    family: Family
    formulas: Multivariate
    observed: Floats
    arguments: Sequence[Any]

    @property
    def size(self) -> int:
        return self.observed.size

    @property
    def upper(self) -> float:
        """The largest value that an element can have."""
        return self.observed.sum() if self.family.fixes_total else self.family.support()[1]

    def support(self, *_: Any) -> tuple[float, float]:
        return self.family.support()[0], self.upper

    def __call__(self, *numbers: Any) -> Any:
        return OneByOne(self._log_density)(*numbers)[()]

    def _log_density(self, *numbers: Any) -> float:
        value = np.reshape(np.array(numbers[: self.size], float), self.observed.shape)
        try:
            return self.formulas.log_density(value, *self._filled(numbers[self.size :]))
        except np.linalg.LinAlgError:
            return -np.inf

    def draw(self, rng: np.random.Generator, *numbers: Any) -> Floats:
        try:
            return np.ravel(self.formulas.draw(rng, self.observed, *self._filled(numbers)))
        except (np.linalg.LinAlgError, ValueError):
            return np.full(self.size, np.nan)

    def _filled(self, numbers: Sequence[Any]) -> list[Floats]:
        return [np.asarray(each, float) for each in filled(self.arguments, numbers)]
