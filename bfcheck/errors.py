"""The errors that users see: where, why, and what to do."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """Something the user gave is wrong: the spec, a Stan program, a hook, data or a folder."""

    def __init__(
        self, why: str, file: str | None = None, line: int | None = None, fix: str | None = None
    ) -> None:
        super().__init__(why, file, line, fix)
        self.why = why
        self.file = file
        self.line = line
        self.fix = fix

    @property
    def headline(self) -> str:
        """The place and the reason, without the remedy."""
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return f"{place}: {self.why}" if place else self.why

    def __str__(self) -> str:
        return f"{self.headline}\n{self.fix}" if self.fix else self.headline


class Hopeless(InputError):
    """A slow failure that another data set would only repeat."""


class FitError(Exception):
    """Sampling or estimation gave no number for one data set."""


def suggest(word: str, options: Iterable[str]) -> str | None:
    """'Did you mean ...?' when one of the options is near the word."""
    by_folded = {option.casefold(): option for option in options}
    near = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f"Did you mean `{by_folded[near[0]]}`?" if near else None
