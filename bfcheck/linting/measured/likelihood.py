"""What was measured of a likelihood."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.linting.measured import NEGLIGIBLE
from bfcheck.models.censoring.sides import WrongSide
from bfcheck.stan.factors.factor import Role
from bfcheck.stan.language.program import Place
from bfcheck.stan.rewrites.skeleton import MARK


class Score(NamedTuple):
    """The posterior of the standardised score for shifting or stretching the outcome."""

    mean: float
    """How many standard errors the model's mean or spread is from that of the data."""
    sd: float
    """It is 1 if the model fits that freely, and 0 if it holds it fixed."""


class Tally(NamedTuple):
    """Sums over the single observations that Stan's densities are given, after any rescaling."""

    trials: float
    fingerprint: float
    orderings: float
    """The log of the binomial and multinomial coefficients, which grouping them brings in."""


class Limits(NamedTuple):
    """Fingerprints of the limits at which observations are censored."""

    plain: float | None
    logged: float | None

    @staticmethod
    def of(values: Floats) -> "Limits":
        with np.errstate(all="ignore"):
            return Limits(*(float(np.arcsinh(x + MARK).sum()) for x in (values, np.log(values))))


class MissingMass(NamedTuple):
    """The range of a likelihood's log mass over draws from the prior and the posterior."""

    least: float
    most: float
    place: Place
    is_selected: bool = False
    """Whether a test of the outcome leaves observations out."""


class Floor(NamedTuple):
    value: float
    effect: float
    """What it adds to the log evidence, by the posterior's draws. It may be far more."""


@dataclass(frozen=True)
class LikelihoodMeasurement:
    """What one model's likelihood explains, and its integral over those observations."""

    values: dict[str, Floats] = field(default_factory=dict)
    counts: dict[str, Floats] | None = None
    """How often each of the `values` is counted, or None if that could not be measured."""
    is_point_mass: dict[str, Bools] = field(default_factory=dict)
    """Which of the `values` have a probability, and not a density."""
    trials: dict[str, Floats] = field(default_factory=dict)
    """The number of trials behind each of the `values`, or NaN."""
    totals: float | None = None
    """A fingerprint of the groups of counts whose totals it takes as given, if any."""
    obstacle: str | None = None
    place: Place | None = None
    """That of the obstacle."""
    censored: float = 0
    """The number of observations that are known only to lie beyond a limit."""
    censored_above: float = 0
    """Of those, the number that are known to be larger."""
    limits: Limits | None = None
    wrong_side: WrongSide | None = None
    weights: str | None = None
    """The data that say how often each observation counts."""
    skips_on_purpose: bool = True
    is_by_hand: bool = False
    """Whether some observations enter other than through one of Stan's densities."""
    is_summary: bool = False
    """Whether it is a density of a few sums or differences of the observations."""
    is_series: bool = False
    """Whether the order of the rows matters, as it does if one depends on others."""
    is_truncated: bool = False
    scores: dict[str, Score] = field(default_factory=dict)
    """How it fits the "mean" and "spread" that it standardises away."""
    tally: Tally | None = None
    added: float | None = None
    """What the terms other than Stan's densities add up to, if no parameter changes that."""
    log_mass: float | None = None
    method: Literal["stand-ins", "tracer", "engine"] | None = None
    """What has shown the mass to be constant. Without it, `log_mass` only helps to name a fault."""
    error: float = 0
    """How far numerical integration may have put `log_mass` off."""
    varies: bool = False
    """Whether the integral changes with the parameters, so that there is no `log_mass`."""
    missing: MissingMass | None = None
    """How it varies, if no correct likelihood could look like that."""
    far_from_fit: MissingMass | None = None
    """How it varies where it has no bearing on these data, as when a sum is cut short."""
    beyond_bounds: float | None = None
    """The log mass that the outcome's declared bounds would take from the fitted model, if any."""
    floor: Floor | None = None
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
    def is_settled(self) -> bool:
        """Whether no further measurement is needed."""
        return bool(self.method or self.missing)

    @property
    def holds_everywhere(self) -> bool:
        """Whether its mass was proved to be 1, and nothing rests on where the posterior lies."""
        is_plain = not (self.floor or self.scores or self.censored or self.is_truncated)
        is_whole = self.beyond_bounds is None and not self.far_from_fit
        return self.method == "stand-ins" and self.is_normalised and is_plain and is_whole

    def with_mass(self, log_mass: float, error: float) -> "LikelihoodMeasurement":
        """What stand-ins had missed of it counts among the added terms."""
        added = self.added
        if added is not None and self.log_mass is not None:
            added += log_mass - self.log_mass
        return replace(self, log_mass=log_mass, error=error, added=added, varies=False)

    def skipping(self, is_skipped: Bools) -> "LikelihoodMeasurement":
        """Takes these values of the first outcome for ones that have no density."""
        counts = {name: each.copy() for name, each in (self.counts or {}).items()}
        next(iter(counts.values())).flat[np.flatnonzero(is_skipped)] = 0
        return replace(self, counts=counts)

    def without_unproved_guess(self) -> "LikelihoodMeasurement":
        """Beside Stan's own densities, a term is likelihood only if the mass then is constant."""
        is_unproved = self.counts is not None and self.log_mass is None and not self.is_by_hand
        return replace(self, guess="unknown") if is_unproved else self
