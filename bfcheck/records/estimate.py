"""What an estimator makes of observed data, before it becomes a result."""

from dataclasses import dataclass, field

from bfcheck.records.evidence import Evidence
from bfcheck.records.study import Study


@dataclass
class Estimate:
    evidence: list[Evidence]
    errors: list[float | None]
    """Of each log BF against the reference."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    dropped: dict[str, float] = field(default_factory=dict)
    """What dropping the constants of `~` adds to each log BF."""
    study: Study | None = None
    """Simulations with this estimator's evidence, where it can make its own."""
