"""A Stan program in memory, with the user's file and line that each of its lines came from."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from bfcheck.base.disk import sha256
from bfcheck.base.errors import InputError
from bfcheck.stan.language.expression_parser import StanSyntaxError
from bfcheck.stan.language.parser import parse
from bfcheck.stan.language.syntax import Syntax


class Place(NamedTuple):
    file: str
    line: int


class Edit(NamedTuple):
    """New text, on one line, for the characters from `start` to `end`."""

    start: int
    end: int
    text: str


_parse = lru_cache(maxsize=128)(parse)


@dataclass(frozen=True)
class Program:
    """A program's text, with includes expanded and comments blanked, and each line's origin."""

    file: str
    text: str
    places: tuple[Place, ...]
    notes: tuple[str, ...] = ()

    @property
    def syntax(self) -> Syntax:
        try:
            return _parse(self.text)
        except StanSyntaxError as problem:
            what, offset = problem.args
            why = f"bfcheck cannot read {what}"
            fix = "Check the syntax here. If Stan accepts it, write it in a plainer way."
            raise InputError(why, *self.place_at(offset), fix=fix) from None

    @property
    def digest(self) -> str:
        return sha256(self.text.encode())

    def place_of_line(self, line: int) -> Place:
        return self.places[max(0, min(line, len(self.places)) - 1)]

    def place_at(self, offset: int) -> Place:
        return self.place_of_line(self.text.count("\n", 0, offset) + 1)

    def place_of_block(self, name: str) -> Place:
        """Returns where the block starts, or the first line if the program has no such block."""
        block = self.syntax.blocks.get(name)
        return self.place_at(block.start if block else 0)

    def edited(self, edits: Iterable[Edit]) -> "Program":
        """Returns the program with one-line replacements made, and every line number kept.

        An edit that lies inside an earlier one is passed over.
        """
        pieces, done = [], 0
        for start, end, text in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
            if start >= done:
                pieces += [self.text[done:start], text, "\n" * self.text.count("\n", start, end)]
                done = end
        return replace(self, text="".join(pieces) + self.text[done:])

    def rearranged(self, spans: Iterable[tuple[int, int]]) -> "Program":
        """Returns these parts of the text in this order. Each line keeps its origin."""
        pieces, places = [], list[Place]()
        for start, end in spans:
            pieces.append(piece := self.text[start:end])
            first = self.text.count("\n", 0, start) + 1
            places += (self.place_of_line(first + at) for at in range(piece.count("\n") + 1))
        return replace(self, text="\n".join(pieces), places=tuple(places))
