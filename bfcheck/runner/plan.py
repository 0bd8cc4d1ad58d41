"""What every simulation of a run is given."""

from dataclasses import dataclass, field
from typing import Protocol

from bfcheck.arrays import Data
from bfcheck.records.evidence import Evidence
from bfcheck.records.simulation import Design
from bfcheck.runner.session import Session


class Learned(Protocol):
    def evidence(self, session: Session, data: Data) -> list[Evidence]: ...


@dataclass(frozen=True)
class Plan:
    """What the trial settled, and what was trained, for every simulation to use."""

    design: Design
    tested: list[list[str]] = field(default_factory=list)
    """By model, the variables that its simulator gives and its program has."""
    estimator: Learned | None = None
    witness: Learned | None = None
