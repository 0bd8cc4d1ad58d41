"""One simulation, run again."""

from bfcheck.records.base import Record
from bfcheck.records.evidence import Diagnostics
from bfcheck.records.simulation import Simulation


class Replay(Record):
    format: int = 1
    number: int
    models: list[str]
    simulation: Simulation
    data_files: list[str] = []
    true_parameters: dict[str, float] = {}
    """The simulator's values, element by element."""
    diagnostics: Diagnostics | None = None
    """Those of a fit that failed after sampling."""
    remedies: list[str] = []
