"""One model as the rules see it: its source, and what was measured on it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from bfcheck.arrays import Data
from bfcheck.models.source.analysis.terms import Terms
from bfcheck.models.source.program import Place, Program
from bfcheck.records.evidence import Evidence
from bfcheck.records.lint import Finding, Severity

NEGLIGIBLE = 0.02
"""A constant smaller than this moves a Bayes factor by under 2%, and is no error."""


def parameter_of(coordinate: str) -> str:
    return coordinate.replace(":", ".").partition(".")[0]


def element_of(coordinate: str) -> str:
    """Returns a coordinate such as `b.2.1` as Stan writes it, `b[2, 1]`."""
    name, *indices = coordinate.split(".")
    return f"{name}[{', '.join(indices)}]" if indices else name


@dataclass(frozen=True)
class PriorMeasurement:
    """The log mass of one model's prior, or why it could not be measured."""

    mass: Evidence | None = None
    improper: dict[str, str] = field(default_factory=dict)
    """The shape of the prior by coordinate, such as `b.2`. With any, `mass` is only relative."""
    was_separated: bool = True
    """Whether the prior could be told from the likelihood."""
    obstacle: str | None = None
    """Why there is no mass."""
    place: Place | None = None
    did_not_settle: bool = False
    """The sampler failed on it, as it does on a prior that is flat along some combination."""


@dataclass(frozen=True)
class Probe:
    """What the densities are on one simulated data set, or on the fixed data."""

    generated: Data
    offset: float | None
    """The program's density at the true parameters, less the simulator's."""
    dropped: Sequence[float | None]
    """By model, the density as written less the one with all constants. Empty if not measured."""
    lacks_parameters: bool = False


@dataclass(frozen=True)
class LintedModel:
    name: str
    terms: Terms
    data: Data
    prior: PriorMeasurement
    probes: list[Probe]
    """The probes of the data sets that this model simulated."""
    dropped: list[float]
    """The dropped constant on each data set, which all models share. Empty if not measured."""

    @property
    def program(self) -> Program:
        return self.terms.program

    @property
    def model_block(self) -> Place:
        block = self.program.syntax.blocks.get("model")
        return self.program.place_at(block.start) if block else self.program.place_of_line(1)

    def declaration_of(self, name: str) -> Place:
        return self.program.place_at(self.program.syntax.declared("parameters")[name].start)

    def finding(
        self, rule: str, severity: Severity, place: Place | None, message: str, **more: Any
    ) -> Finding:
        file, line = place or self.model_block
        return Finding(
            rule=rule,
            severity=severity,
            model=self.name,
            file=file,
            line=line,
            message=message,
            **more,
        )
