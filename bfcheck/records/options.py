"""What a command line adds to an audit file, or gives in its place."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field

from bfcheck.base.text import loose_name
from bfcheck.records.base import Record

T = TypeVar("T")


def _plain(value: Any) -> Any:
    """The Python API may be given NumPy's arrays and numbers."""
    return value.tolist() if hasattr(value, "tolist") else value


def _texts(value: Any) -> Any:
    value = _plain(value)
    return list(map(str, value if isinstance(value, list | tuple) else [value]))


def hypothesis_texts(given: Any) -> Any:
    """Takes one, a list, or a mapping from names, as YAML makes of `up: b > 0`."""
    if isinstance(given, Mapping):
        return [f"{name}: {text}" for name, text in given.items()]
    if isinstance(given, list | tuple):
        return [text for each in given for text in hypothesis_texts(each)]
    return [given]


def _labels(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(label): code for label, code in value.items()}
    return _texts(value)


_Cells = str | float | list[str | float]
Levels = dict[
    str,
    Annotated[
        list[str] | dict[str, float],
        Field(min_length=1),
        BeforeValidator(_labels, json_schema_input_type=_Cells | dict[str, float]),
    ],
]
SetValues = dict[str, Annotated[int | float | list[Any], BeforeValidator(_plain)]]
RealValues = dict[str, Annotated[list[str], BeforeValidator(_texts, json_schema_input_type=_Cells)]]


class Answers(Record):
    """What the user says of the data, where a file leaves it open. Each is an option and a key."""

    model_config = ConfigDict(allow_inf_nan=False)

    levels: Levels = {}
    set: SetValues = {}
    real: RealValues = {}
    sheet: str | None = None

    def over(self, other: "Answers") -> "Answers":
        """Returns the other's answers too, where these give none."""
        return Answers(
            levels=_by_column(self.levels, other.levels),
            set=other.set | self.set,
            real=_by_column(self.real, other.real),
            sheet=self.sheet or other.sheet,
        )


def _by_column(own: dict[str, T], others: dict[str, T]) -> dict[str, T]:
    answered = set(map(loose_name, own))
    return {name: x for name, x in others.items() if loose_name(name) not in answered} | own


class Hypotheses(Record):
    """The models to make from the one that is given. Each is an option and a key."""

    hypothesis: Annotated[list[str], BeforeValidator(hypothesis_texts)] = []
    terms: bool = False
    inclusion: Literal["all", "matched"] | None = None

    @property
    def are_given(self) -> bool:
        return self != Hypotheses()


class Options(Record):
    """Paths are from the folder of the audit file, or of the first program if there is none."""

    programs: list[str] = []
    data: str | None = None
    outcome: list[str] | None = None
    estimator: str | None = None
    answers: Answers = Answers()
    hypotheses: Hypotheses = Hypotheses()
