"""What was measured of a likelihood."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.stan.factors.factor import Role
from bfcheck.stan.language.program import Place


class Tally(NamedTuple):
    """Sums over the single observations that Stan's densities are given, after any rescaling."""

    trials: float
    fingerprint: float
    orderings: float
    """The log of the binomial and multinomial coefficients, which grouping them brings in."""


class MissingMass(NamedTuple):
    """The range of a likelihood's log mass over draws from the prior."""

    least: float
    most: float
    place: Place
    is_cut: bool
    """Whether the outcome's declared bounds are the cause."""


@dataclass(frozen=True)
class LikelihoodMeasurement:
    """What one model's likelihood explains, and its integral over those observations."""

    values: dict[str, Floats] = field(default_factory=dict)
    counts: dict[str, Floats] | None = None
    """How often each of the `values` is counted, or None if that could not be measured."""
    obstacle: str | None = None
    censored: float = 0
    """The number of observations that are known only to lie beyond a limit."""
    censored_above: float = 0
    """Of those, the number that are known to be larger."""
    skips_on_purpose: bool = True
    is_by_hand: bool = False
    """Whether some observations enter other than through one of Stan's densities."""
    is_summary: bool = False
    """Whether it is a density of a few sums or differences of the observations."""
    is_truncated: bool = False
    tally: Tally | None = None
    added: float | None = None
    """What the terms other than Stan's densities add up to, if no parameter changes that."""
    log_mass: float | None = None
    error: float = 0
    """How far numerical integration may have put `log_mass` off."""
    varies: bool = False
    """Whether the integral changes with the parameters, so that there is no `log_mass`."""
    missing: MissingMass | None = None
    """How it varies, if no correct likelihood could look like that."""
    has_idle_bounds: bool = False
    """Whether the outcome's bounds cut it off only far from what the fitted model predicts."""
    is_partial: bool = False
    """Whether `log_mass` is that of the first rows only."""
    guess: Role = "unknown"
    """The role that was given to the terms that could have had either."""

    @property
    def size(self) -> int:
        return sum(each.size for each in self.values.values())

    @property
    def flat_counts(self) -> Floats:
        return np.concatenate([[], *(each.ravel() for each in (self.counts or {}).values())])

    @property
    def is_weighted(self) -> bool:
        """Whether some value counts other than once or not at all."""
        return not np.isin(self.flat_counts, (0, 1)).all()

    @property
    def is_normalised(self) -> bool:
        return self.log_mass is not None and abs(self.log_mass) < NEGLIGIBLE

    @property
    def is_open(self) -> bool:
        """Whether the mass is unknown, and integrating over the outcomes could settle it."""
        if not self.counts or self.log_mass is not None or self.varies or self.is_weighted:
            return False
        return not (self.is_summary and self.added is not None)

    def skipping(self, is_skipped: Bools) -> "LikelihoodMeasurement":
        """Takes these values of the first outcome for ones that have no density."""
        counts = {name: each.copy() for name, each in (self.counts or {}).items()}
        next(iter(counts.values())).flat[np.flatnonzero(is_skipped)] = 0
        return replace(self, counts=counts)

    def without_unproved_guess(self) -> "LikelihoodMeasurement":
        """Beside Stan's own densities, a term is likelihood only if the mass then is constant."""
        is_unproved = self.counts is not None and self.log_mass is None and not self.is_by_hand
        return replace(self, guess="unknown") if is_unproved else self
