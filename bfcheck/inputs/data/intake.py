"""The reading of one source of data: what goes into it, and what it has found so far."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.inputs.data.questions import Question
from bfcheck.inputs.files import as_data
from bfcheck.records.options import Answers
from bfcheck.stan.factors.usage import Usages


@dataclass
class Intake:
    file: str
    usages: Usages
    answers: Answers = field(default_factory=Answers)
    known: Mapping[str, Any] = field(default_factory=dict)
    """The data that earlier sources gave."""
    own_code: str | None = None
    """The text of the user's hooks and scripts, if the audit runs any."""
    resampled: Collection[str] = ()
    """The columns whose groups `design` draws, which no program need declare."""
    data: Data = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What was worked out, such as the coding of a column of text."""
    questions: list[Question] = field(default_factory=list)
    """While any is open, the data are provisional."""
    header: Sequence[str] = ()
    """The names of the columns, if it is a table."""
    unread_columns: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.data |= as_data(self.answers.set)

    def give(self, name: str, value: Any) -> None:
        """Adds a value that the source holds."""
        if name in self.answers.set and not np.array_equal(value, self.data[name]):
            raise self.set_twice(name)
        self.data[name] = value

    def set_twice(self, name: str) -> InputError:
        why = f"`--set` gives `{name}`, and this file holds another value for it"
        return InputError(why, self.file, fix="Leave it out of one of them.")
