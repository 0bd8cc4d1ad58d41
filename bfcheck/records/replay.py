"""One simulation, run again."""

from bfcheck.records.base import Record
from bfcheck.records.simulation import Simulation


class Replay(Record):
    format: int = 1
    number: int
    models: list[str]
    simulation: Simulation
    data_files: list[str] = []
