"""What a Bayes factor rests on, and whether each has been shown to hold."""

from collections.abc import Iterable
from typing import Literal

from bfcheck.records.base import Record

PremiseName = Literal["engine", "prior", "likelihood", "sample_space"]
PremiseStatus = Literal["established", "violated", "unknown", "assumed"]


class Premise(Record):
    name: PremiseName
    model: str | None
    """None for a premise about all the models together."""
    status: PremiseStatus
    detail: str
    """What was measured. If it is not established: why, where, and what to do."""

    @property
    def holds(self) -> bool:
        return self.status in ("established", "assumed")


def reasons_against(premises: Iterable[Premise]) -> list[str]:
    """Returns why a result that rests on these cannot be trusted."""
    return list(dict.fromkeys(each.detail for each in premises if not each.holds))
