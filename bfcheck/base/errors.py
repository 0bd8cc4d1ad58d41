"""The errors that users see: where, why, and what to do."""

import difflib
from collections.abc import Iterable
from typing import Any


class InputError(Exception):
    """Something the user gave is wrong, such as the audit file, a Stan program or the data."""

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


class FatalInputError(InputError):
    """Bad input that would fail on any data set, so that trying another only wastes time."""


class FitError(Exception):
    """Sampling or estimation gave no number for one data set."""

    def __init__(self, why: str, diagnostics: Any = None, fix: str | None = None) -> None:
        super().__init__(why)
        self.fix = fix
        self.diagnostics = diagnostics
        """The `Diagnostics` of the chains, if the sampler ran to its end."""


def reason_for(failure: Exception) -> str:
    """Returns why something failed, without the place or the remedy."""
    return failure.why if isinstance(failure, InputError) else str(failure)


def suggest(word: str, options: Iterable[str]) -> str | None:
    """Returns a "Did you mean ...?" sentence if one of the options is spelled like the word."""
    by_folded = {option.casefold(): option for option in options}
    near = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f"Did you mean `{by_folded[near[0]]}`?" if near else None
