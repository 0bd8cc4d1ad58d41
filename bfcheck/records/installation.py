"""What `bfcheck doctor` and `bfcheck cache` found on this machine."""

from typing import Literal

from bfcheck.records.base import Record


class Component(Record):
    name: str
    status: Literal["ok", "absent", "broken"]
    detail: str


class Installation(Record):
    format: int = 1
    versions: dict[str, str]
    components: list[Component]


class CacheContents(Record):
    format: int = 1
    folder: str
    bytes: dict[str, int]
    """The size of each kind of entry."""
