"""The kinds of row in censored data, and what the rows say of their true values."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from bfcheck.base.arrays import Data, Floats, Ints
from bfcheck.models.censoring.blocks import BLOCK, Blocks

Side = Literal["exact", "right", "left", "interval"]


class End(NamedTuple):
    """Data that hold one end of a row's interval, which is open below and closed above."""

    name: str
    shift: int = 0
    """What is added to them, as `lccdf(y - 1)` needs for a count of at least `y`."""


class Kind(NamedTuple):
    """Rows that the program treats alike."""

    example: int
    marks: Mapping[str, float]
    """The values of the flags."""
    low: End | None = None
    high: End | None = None
    """With neither end, the value itself was observed."""

    @property
    def side(self) -> Side:
        if self.low:
            return "interval" if self.high else "right"
        return "left" if self.high else "exact"


@dataclass(frozen=True)
class CensoredRows:
    data: Data
    """As one table, with any blocks joined."""
    blocks: Blocks
    time: str
    """The data that hold a value which was observed."""
    columns: tuple[str, ...]
    """Those, and all that hold a limit for each row."""
    kinds: tuple[Kind, ...]
    kind_of: Ints

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The ends of each row's interval. They are equal where the value was observed."""
        low, high = np.full(self.kind_of.size, -np.inf), np.full(self.kind_of.size, np.inf)
        for at, kind in enumerate(self.kinds):
            ends = (End(self.time),) * 2 if kind.side == "exact" else (kind.low, kind.high)
            for found, end in zip((low, high), ends, strict=True):
                if end:
                    values = np.broadcast_to(self.data[end.name], found.shape) + end.shift
                    np.copyto(found, values, where=self.kind_of == at)
        return low, high

    @cached_property
    def sides(self) -> np.ndarray:
        return np.array([each.side for each in self.kinds])[self.kind_of]

    @property
    def are_counts(self) -> bool:
        return np.asarray(self.data[self.time]).dtype.kind == "i"

    @property
    def plausible_values(self) -> Floats:
        """A value for each row that its interval allows, or lies at the end of."""
        (low, high), sides = self.bounds, self.sides
        with np.errstate(invalid="ignore"):
            middle = (low + high) / 2
        values = np.select(
            [sides == "right", sides == "left"], [low + self.are_counts, high], middle
        )
        return np.ceil(values).astype(int) if self.are_counts else values

    def kind_with(self, side: Side) -> int | None:
        """Returns the commonest kind of this side, if the data have any."""
        found = self.kind_of[self.sides == side]
        return int(np.bincount(found).argmax()) if found.size else None

    def written(self, kind_of: Ints, low: Floats, high: Floats) -> Data:
        """Returns the data of other rows, in those variables that say what was observed."""
        flags = self.kinds[0].marks
        table = {name: np.array(self.data[name]) for name in (*flags, *self.columns)}
        for at in np.unique(kind_of):
            kind, rows = self.kinds[at], kind_of == at
            for name, value in (
                *kind.marks.items(),
                *self._cells(kind, low[rows], high[rows]).items(),
            ):
                table[name][rows] = value
        table |= self.blocks.parted(self.data | table)
        return {name: each for name, each in table.items() if name != BLOCK}

    def _cells(self, kind: Kind, low: Floats, high: Floats) -> Data:
        ends = (
            [(End(self.time), low)]
            if kind.side == "exact"
            else [(kind.low, low), (kind.high, high)]
        )
        cells = {end.name: values - end.shift for end, values in ends if end}
        anchor = next(iter(cells))
        before = np.broadcast_to(self.data[anchor], self.kind_of.shape)[kind.example]
        for name in (each for each in self.columns if each not in cells):
            # An unused cell may repeat the limit or lie above it. Any other is a code.
            own = self.data[name][kind.example]
            cells[name] = cells[anchor] + (own - before) if before <= own < np.inf else own
        return {name: each for name, each in cells.items() if name in self.columns}
