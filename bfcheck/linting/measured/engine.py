"""What was measured of an engine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EngineMeasurement:
    """Whether a second evaluator gives the engine's log density."""

    agreed: int = 0
    """The number of posterior draws at which it does."""
    obstacle: str | None = None
