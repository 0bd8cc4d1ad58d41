"""A Stan program in memory, which knows the user's file and line behind each of its own."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from bfcheck.errors import InputError
from bfcheck.source.parser import Unreadable, parse
from bfcheck.source.syntax import Syntax


class Place(NamedTuple):
    file: str
    line: int


class Edit(NamedTuple):
    start: int
    end: int
    text: str


_parse = lru_cache(maxsize=128)(parse)


@dataclass(frozen=True)
class Program:
    """The text has its includes expanded and its comments blanked."""

    file: str
    text: str
    places: tuple[Place, ...]
    notes: tuple[str, ...] = ()

    @property
    def syntax(self) -> Syntax:
        try:
            return _parse(self.text)
        except Unreadable as problem:
            raise InputError(
                f"bfcheck cannot read {problem.what}",
                *self.place_at(problem.offset),
                fix="Check the syntax here. If Stan accepts it, write it in a plainer way.",
            ) from None

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    def place_of_line(self, line: int) -> Place:
        return self.places[max(0, min(line, len(self.places)) - 1)]

    def place_at(self, offset: int) -> Place:
        return self.place_of_line(self.text.count("\n", 0, offset) + 1)

    def edited(self, edits: Iterable[Edit]) -> "Program":
        """With one-line replacements made and every line number kept.

        An edit that lies inside an earlier one is passed over.
        """
        pieces, done = [], 0
        for start, end, text in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
            if start >= done:
                pieces += [self.text[done:start], text, "\n" * self.text.count("\n", start, end)]
                done = end
        return replace(self, text="".join(pieces) + self.text[done:])
