"""What a Bayes factor rests on, and whether each has been shown to hold."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, get_args

from pydantic import Field

from bfcheck.base.text import listed
from bfcheck.records.base import Record

PremiseName = Literal["engine", "prior", "likelihood", "sample_space", "integral"]
PremiseStatus = Literal["violated", "unknown", "assumed", "established"]
"""From the worst to the best."""
NAMES: tuple[PremiseName, ...] = get_args(PremiseName)


class Premise(Record):
    name: PremiseName
    model: str | None
    """None for a premise about all the models together."""
    status: PremiseStatus
    detail: str
    """What was measured. If it is not established: why, where, and what to do."""
    rules: list[str] = Field(default=[], exclude=True)
    """The lint rules whose findings make up the detail."""
    repeats_warnings: bool = Field(default=False, exclude=True)
    """Whether its detail is a fit's warnings, which the result gives anyway and no trust lifts."""

    @property
    def holds(self) -> bool:
        return self.status in ("established", "assumed")


def integral_premise(
    model: str, status: PremiseStatus, detail: str, assumed: Collection[PremiseName]
) -> Premise:
    status = "assumed" if status == "unknown" and "integral" in assumed else status
    return Premise(name="integral", model=model, status=status, detail=detail)


def reasons_against(premises: Iterable[Premise]) -> list[str]:
    """Returns why a result that rests on these cannot be trusted."""
    against = sorted((x for x in premises if not (x.holds or x.repeats_warnings)), key=_rank)
    last_reason = {each.name: each.detail for each in against if each.status == "unknown"}
    reasons = []
    for detail in dict.fromkeys(each.detail for each in against):
        names = [name for name, reason in last_reason.items() if reason == detail]
        offer = f" `--assume {','.join(names)}` takes {'them' if names[1:] else 'it'} on trust."
        reasons.append(detail + offer if names else detail)
    return reasons


def worst_of(premises: Iterable[Premise]) -> list[Premise]:
    """Returns each premise once, with the worst status that it has in several comparisons."""
    found: dict[tuple[str, str | None], list[Premise]] = {}
    for each in premises:
        found.setdefault((each.name, each.model), []).append(each)
    return [min(each, key=_rank) for each in found.values()]


def _rank(premise: Premise) -> int:
    return get_args(PremiseStatus).index(premise.status)


def label_of(alike: Sequence[Premise], premises: Sequence[Premise]) -> str:
    """Names some models' premise, such as `prior of H1`, or `prior` if they are all the models."""
    name = alike[0].name
    if len(alike) == sum(each.name == name for each in premises):
        return name
    return f"{name} of {listed([each.model for each in alike], 3)}"


def having(status: PremiseStatus, premises: Sequence[Premise]) -> str:
    """Returns words such as "the premises engine and prior of H1", or none if none has it."""
    groups = ([x for x in premises if (x.name, x.status) == (name, status)] for name in NAMES)
    labels = [f"“{label_of(each, premises)}”" for each in groups if each]
    return f"the premise{'s' if labels[1:] else ''} {listed(labels)}" if labels else ""


def on_trust(premises: Sequence[Premise]) -> list[str]:
    """Returns a sentence on the premises that were assumed, if any were."""
    assumed = having("assumed", premises)
    return [f"This takes {assumed} on trust."] if assumed else []
