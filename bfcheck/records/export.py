"""What `bfcheck simulate` wrote."""

from bfcheck.records.base import Record


class Export(Record):
    format: int = 1
    table: str
    data_folder: str
    written: int
    failed: int
