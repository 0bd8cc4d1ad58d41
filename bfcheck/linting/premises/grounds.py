"""What the measurements say for a premise."""

from typing import NamedTuple

from bfcheck.stan.language.program import Place


class Shown(NamedTuple):
    sentence: str
    """What was measured, in a line of a table. It leaves the model's name out."""


class NotShown(NamedTuple):
    place: Place
    message: str
    """It names the model, and says why and what would help."""

    @property
    def sentence(self) -> str:
        return f"{self.place.file}:{self.place.line}: {self.message}"


Grounds = Shown | NotShown
