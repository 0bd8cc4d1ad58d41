"""What was measured of a prior."""

from dataclasses import dataclass, field

from bfcheck.records.evidence import Evidence
from bfcheck.stan.language.coordinates import parameter_of
from bfcheck.stan.language.program import Place


@dataclass(frozen=True)
class PriorMeasurement:
    """The log mass of one model's prior, or why it could not be measured."""

    mass: Evidence | None = None
    improper: dict[str, str] = field(default_factory=dict)
    """The shape of the prior by coordinate, such as `b.2`. With any, `mass` is only relative."""
    combinations: dict[str, list[str]] = field(default_factory=dict)
    """Those of `improper` that are flat only when they move with these other coordinates."""
    drifts: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """How the log mass changes where an improper parameter is smaller, and where it is larger."""
    same_role: frozenset[str] = frozenset()
    """Those of `improper` that were shown to act on the outcome as in the first model."""
    refused: float = 0
    """The share of the prior at which the likelihood refuses its arguments. `mass` lacks it."""
    cut_by_outcome: list[str] = field(default_factory=list)
    """The parameters with a bound that depends on the outcome and excludes possible values."""
    idle_scales: frozenset[str] = frozenset()
    """The parameters that look like scales, and yet may be negative."""
    was_separated: bool = True
    """Whether the prior could be told from the likelihood."""
    obstacle: str | None = None
    """Why there is no mass."""
    place: Place | None = None

    @property
    def improper_parameters(self) -> list[str]:
        return list(dict.fromkeys(map(parameter_of, self.improper)))
