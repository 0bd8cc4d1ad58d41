"""What `bfcheck doctor` found."""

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
