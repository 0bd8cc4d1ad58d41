"""What a command line adds to an audit file, or gives in its place."""

from bfcheck.records.base import Record


class Options(Record):
    """Paths are from the folder of the audit file, or of the first program if there is none."""

    programs: list[str] = []
    data: str | None = None
    outcome: list[str] | None = None
