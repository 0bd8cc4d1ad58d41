"""A table as text, and its cells as numbers in the forms that R, pandas and spreadsheets write."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bfcheck.base import limits
from bfcheck.base.arrays import Floats
from bfcheck.base.errors import InputError
from bfcheck.base.text import quoted
from bfcheck.inputs.sheets.spelling import GROUPED_THOUSANDS, MISSING, is_number_or_missing

_WRITE_NUMBER = "Write a number, `Inf`, `-Inf`, or `NA` for a failed simulation."
LOST_SUBSCRIPTS = re.compile(r"(?i)bf(\?|\.\.(?!10|01))")
"""What Excel and R make of both BF₁₀ and BF₀₁."""
_ONE_SIDED = re.compile(r"(?<=bf)[+−](?=0\b)|(?<=bf0)[-+−](?!\w)")
"""The sign with which JASP writes a one-sided alternative, as in BF₊₀ and BF₀₋."""
_TIMES_TEN = re.compile(r"×10(?:\^|(?=[-+⁺⁻⁰¹²³⁴-⁹]))(.+)")
_DECIMAL = re.compile(r"[-+−]?\d*([.,])\d+")
_NUMBER_CHARACTERS = str.maketrans(
    {"−": "-", "–": "-", "∞": "inf", " ": "", "\xa0": "", "\u202f": "", "'": "", "’": ""}
)


def plain_name(name: str) -> str:
    """Returns a form of a column's name in which `True Model` and `true_model` are equal."""
    plain = unicodedata.normalize("NFKC", name).casefold()  # BF₁₀ becomes bf10.
    plain = _ONE_SIDED.sub("1", plain)
    if LOST_SUBSCRIPTS.search(plain):
        return plain
    return re.sub(r"(?!^[-−])[\W_]", "", plain)  # A leading minus turns a Bayes factor round.


def _exponent(power: re.Match[str]) -> str:
    return "e" + unicodedata.normalize("NFKC", power[1]).replace("−", "-")


def refuse_large_table(file: str, rows: int, columns: int) -> None:
    if columns > limits.COLUMNS:
        limit = f"{limits.COLUMNS:,} columns"
        fix = "Delete the columns that you do not need, empty ones too."
    elif rows > limits.ROWS:
        limit, fix = f"{limits.ROWS:,} rows", "Use a part of it."
    elif rows * columns > limits.VALUES:
        limit, fix = f"{limits.VALUES:,} cells", "Delete the columns that you do not need."
    else:
        return
    raise InputError(f"the table is past the limit of {limit}", file, fix=fix)


class StoredColumn(NamedTuple):
    title: str
    cells: Sequence[str]
    levels: Mapping[str, str] = {}


@dataclass(frozen=True)
class Sheet:
    """A table's header and rows as text, with their line numbers in the file for error messages."""

    file: str
    header: list[str]
    header_line: int | None
    rows: list[list[str]]
    lines: list[int]
    """In a file that has no lines, the rows' own numbers."""
    delimiter: str = ""
    skipped: list[tuple[int, list[str]]] = field(default_factory=list)
    """The line and cells of each blank row, comment and repeated header."""
    levels: dict[int, dict[str, str]] = field(default_factory=dict)
    """For a factor or a column with value labels: each declared cell and its label, in order."""
    name: str = ""
    """Which sheet or data frame it is, if the file holds several."""

    @staticmethod
    def of_columns(file: str, columns: Sequence[StoredColumn], name: str = "") -> "Sheet":
        """A data frame has no title, comments or blank lines, so each of its rows is kept."""
        rows = [list(row) for row in zip(*(each.cells for each in columns), strict=True)]
        levels = {at: dict(each.levels) for at, each in enumerate(columns) if each.levels}
        header, numbers = [each.title.strip() for each in columns], list(range(1, len(rows) + 1))
        return Sheet(file, header, None, rows, numbers, levels=levels, name=name)

    def error(self, row: int | None, why: str, fix: str) -> InputError:
        """Returns an error that points at a row's line, or at the header's if `row` is None."""
        return InputError(why, self.file, self.header_line if row is None else self.lines[row], fix)

    def find(self, name: str) -> int | None:
        """Returns the index of this column, or None if there is none."""
        near = self.matching(name)
        return self.only([at for at in near if self.header[at] == name] or near, name)

    def only(self, found: Sequence[int], name: str) -> int | None:
        """Returns the one column that was found for a name, if any, and refuses several."""
        if len(found) > 1:
            why = f"there are {len(found)} columns named {quoted(name)}"
            raise self.error(None, why, "Keep one of them.")
        return found[0] if found else None

    def matching(self, *names: str) -> list[int]:
        """Returns every column with one of these names, in any case and with any punctuation."""
        plain = set(map(plain_name, names))
        return [at for at, each in enumerate(self.header) if plain_name(each) in plain]

    def texts(self, column: int) -> list[str]:
        """Returns the cells of a column as text."""
        # A leading apostrophe is how a spreadsheet is told that `=1+1` is text.
        return [row[column].removeprefix("'") for row in self.rows]

    def numbers(self, column: int, fix: str = _WRITE_NUMBER) -> Floats:
        """Returns the cells of a column as numbers, with NaN for a missing value."""
        cells = [row[column].translate(_NUMBER_CHARACTERS).lower() for row in self.rows]
        cells = [_TIMES_TEN.sub(_exponent, cell) for cell in cells]
        decimal = self._decimal_mark(column, cells)
        values = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            if cell in MISSING or cell in ("null", "none"):
                continue
            plain = cell.replace("." if decimal == "," else ",", "").replace(",", ".")
            plain = f"-{plain[1:-1]}" if plain.startswith("(") and plain.endswith(")") else plain
            try:
                values[row] = float(plain[:-1]) / 100 if plain.endswith("%") else float(plain)
            except ValueError:
                title, text = self.header[column], self.rows[row][column]
                why = f"`{title}` is `{text}`, which is not a number"
                raise self.error(row, why, fix) from None
        return values

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The usual one for the file's delimiter, and those that its columns of numbers show."""
        marks = {"," if self.delimiter == ";" else "."}
        if self.delimiter == ",":
            return marks
        for cells in map(set, zip(*self.rows, strict=False)):
            if all(map(is_number_or_missing, cells)):
                found = filter(None, map(_DECIMAL.fullmatch, cells))
                marks |= {each[1] for each in found if not GROUPED_THOUSANDS.fullmatch(each[0])}
        return marks

    def _decimal_mark(self, column: int, cells: list[str]) -> str:
        """Returns the column's decimal mark, a point or a comma, and raises if that is unclear."""
        # The comma in 1,234 is ambiguous, but a number like 1,5 or 1.234,5 settles the matter.
        first_row_by_mark: dict[str, int] = {}
        for row, cell in enumerate(cells):
            marks = re.findall(r"[.,]", cell)
            if marks and (len(set(marks)) > 1 or not GROUPED_THOUSANDS.fullmatch(cell)):
                first_row_by_mark.setdefault(marks[-1], row)
        if len(first_row_by_mark) > 1:
            why = f"`{self.header[column]}` mixes decimal points and decimal commas"
            raise self.error(max(first_row_by_mark.values()), why, "Use one of them throughout.")
        if first_row_by_mark:
            return next(iter(first_row_by_mark))
        commas = [row for row, cell in enumerate(cells) if "," in cell]
        if commas and (self.delimiter != ";" or any("." in cell for cell in cells)):
            why = f"the comma in `{cells[commas[0]]}` could mark decimals or thousands"
            fix = "Save the numbers with a decimal point and no grouping."
            raise self.error(commas[0], why, fix)
        return "," if commas else "."
