"""Stan's distributions of one number, as the functions of a graph's nodes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bfcheck.stan.families.family import Family, Univariate
from bfcheck.stan.families.numerics import from_survival
from bfcheck.stan.families.table import FAMILIES


class ScalarDensity:
    """Calling it gives the log density of a value, which is −∞ outside the support."""

    size = 1
    """The number of values that it is a density of."""

    def __init__(self, family: Family, formulas: Univariate) -> None:
        self.family, self.support, self.is_discrete = family, family.support, family.is_discrete
        self._log_density, self.tails, self.draw, self.is_valid = formulas

    def __call__(self, value: Any, *arguments: Any) -> Any:
        lower, upper = self.support(*arguments)
        is_inside = (lower <= value) & (value <= upper) & self.is_valid(*arguments)
        value = np.float64(value) if np.ndim(value) == 0 else value  # It must not raise on 1 / 0.
        return np.where(is_inside, self._log_density(value, *arguments), -np.inf)[()]


@dataclass(frozen=True)
class Tail:
    """The log of a distribution's CDF, or with `side=1` of its complement."""

    distribution: ScalarDensity
    side: int

    def __call__(self, value: Any, *arguments: Any) -> Any:
        assert self.distribution.tails
        lower, upper = self.distribution.support(*arguments)
        inside = self.distribution.tails(np.clip(value, lower, upper), *arguments)[self.side]
        below, above = (0.0, -np.inf) if self.side else (-np.inf, 0.0)
        return np.where(value < lower, below, np.where(value >= upper, above, inside))[()]


DISTRIBUTIONS = {
    name: ScalarDensity(family, family.formulas)
    for name, family in FAMILIES.items()
    if isinstance(family.formulas, Univariate)
}


def _von_mises_tails(y: Any, m: Any, k: Any) -> tuple[Any, Any]:
    from scipy.stats import vonmises  # Slow to import.

    return from_survival(np.log(vonmises.cdf(np.pi - m, k) - vonmises.cdf(y - m, k)))


FROM_MINUS_PI = ScalarDensity(
    FAMILIES["von_mises"], Univariate(DISTRIBUTIONS["von_mises"], _von_mises_tails)
)
"""Stan's CDFs of an angle. They are not the family's, whose values may lie on any turn."""
