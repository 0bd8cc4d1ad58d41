"""What `bfcheck simulate` wrote."""

from pydantic import Field

from bfcheck.records.base import Record


class Export(Record):
    format: int = 1
    table: str
    data_folder: str
    written: int
    failed: int
    simulators: list[str] = Field(default=[], exclude_if=lambda files: not files)
    """The files that show a derived simulator."""
