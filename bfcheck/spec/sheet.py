"""Reads CSV files in the various forms that R, pandas and spreadsheets write."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from bfcheck import limits
from bfcheck.arrays import Floats
from bfcheck.errors import InputError
from bfcheck.spec.files import read_text
from bfcheck.text import UNREADABLE

MISSING = frozenset({"", "na", "nan", "n/a", "<na>", "#n/a", "#num!", "#value!", "#div/0!"})
NOT_UNICODE = "was saved in a legacy encoding such as Windows-1252 (cp1252), in Excel's plain “CSV”"
_DELIMITERS = ",;\t| "
_HEADER_SEARCH_ROWS = 50
_WRITE_NUMBER = "Write a number, `Inf`, `-Inf`, or `NA` for a failed simulation."
LOST_SUBSCRIPTS = re.compile(r"(?i)bf(\?|\ufffd|\.\.(?!10|01))")
"""What Excel and R make of both BF₁₀ and BF₀₁."""
_ONE_SIDED = re.compile(r"(?<=bf)[+−](?=0\b)|(?<=bf0)[-+−](?!\w)")
"""The sign with which JASP writes a one-sided alternative, as in BF₊₀ and BF₀₋."""
_TIMES_TEN = re.compile(r"×10(?:\^|(?=[-+⁺⁻⁰¹²³⁴-⁹]))(.+)")
GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+")
_NUMBER_CHARACTERS = str.maketrans(
    {"−": "-", "–": "-", "∞": "inf", " ": "", "\xa0": "", "\u202f": "", "'": "", "’": ""}
)


def _plain_name(name: str) -> str:
    """Returns a form of a column's name in which `True Model` and `true_model` are equal."""
    plain = unicodedata.normalize("NFKC", name).casefold()  # BF₁₀ becomes bf10.
    plain = _ONE_SIDED.sub("1", plain)
    if LOST_SUBSCRIPTS.search(plain):
        return plain
    return re.sub(r"(?!^[-−])[\W_]", "", plain)  # A leading minus turns a Bayes factor round.


def _exponent(power: re.Match[str]) -> str:
    return "e" + unicodedata.normalize("NFKC", power[1]).replace("−", "-")


@dataclass(frozen=True)
class Sheet:
    """A table's header and rows as text, with their line numbers in the file for error messages."""

    file: str
    header: list[str]
    header_line: int
    rows: list[list[str]]
    lines: list[int]
    delimiter: str
    skipped: list[tuple[int, list[str]]] = field(default_factory=list)
    """The line and cells of each blank row, comment and repeated header."""

    def first_row(self) -> "Sheet":
        return replace(self, rows=self.rows[:1])

    def error(self, row: int | None, why: str, fix: str) -> InputError:
        """Returns an error that points at a row's line, or at the header's if `row` is None."""
        return InputError(why, self.file, self.header_line if row is None else self.lines[row], fix)

    def find(self, name: str) -> int | None:
        """Returns the index of this column, or None if there is none."""
        near = self.matching(name)
        found = [at for at in near if self.header[at] == name] or near
        if len(found) > 1:
            why = f"there are {len(found)} columns named `{name}`"
            raise self.error(None, why, "Keep one of them.")
        return found[0] if found else None

    def matching(self, *names: str) -> list[int]:
        """Returns every column with one of these names, in any case and with any punctuation."""
        plain = set(map(_plain_name, names))
        return [at for at, each in enumerate(self.header) if _plain_name(each) in plain]

    def _cells(self, column: int) -> list[str]:
        """Only a column that is used must be legible. A title or a remark need not be."""
        cells = [row[column] for row in self.rows]
        for row, cell in enumerate(cells):
            if UNREADABLE in cell:
                raise self.error(row, f"`{cell}` {NOT_UNICODE}", "Save the table as “CSV UTF-8”.")
        return cells

    def texts(self, column: int) -> list[str]:
        """Returns the cells of a column as text."""
        # A leading apostrophe is how a spreadsheet is told that `=1+1` is text.
        return [cell.removeprefix("'") for cell in self._cells(column)]

    def numbers(self, column: int, fix: str = _WRITE_NUMBER) -> Floats:
        """Returns the cells of a column as numbers, with NaN for a missing value."""
        cells = [cell.translate(_NUMBER_CHARACTERS).lower() for cell in self._cells(column)]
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
                why = (
                    f"`{self.header[column]}` is `{self.rows[row][column]}`, which is not a number"
                )
                raise self.error(row, why, fix) from None
        return values

    def _decimal_mark(self, column: int, cells: list[str]) -> str:
        """Returns the column's decimal mark, a point or a comma, and raises if that is unclear."""
        # The comma in 1,234 is ambiguous, but a number like 1,5 or 1.234,5 settles the matter.
        first_row_by_mark: dict[str, int] = {}
        for row, cell in enumerate(cells):
            if (marks := re.findall(r"[.,]", cell)) and (
                len(set(marks)) > 1 or not GROUPED_THOUSANDS.fullmatch(cell)
            ):
                first_row_by_mark.setdefault(marks[-1], row)
        if len(first_row_by_mark) > 1:
            why = f"`{self.header[column]}` mixes decimal points and decimal commas"
            raise self.error(max(first_row_by_mark.values()), why, "Use one of them throughout.")
        if first_row_by_mark:
            return next(iter(first_row_by_mark))
        commas = [row for row, cell in enumerate(cells) if "," in cell]
        if commas and (self.delimiter != ";" or any("." in cell for cell in cells)):
            why = f"the comma in `{cells[commas[0]]}` could mark decimals or thousands"
            raise self.error(
                commas[0], why, "Save the numbers with a decimal point and no grouping."
            )
        return "," if commas else "."


def read_sheet(path: Path, key_column: str) -> Sheet:
    """Reads a CSV file, taking the first row that contains `key_column` as its header."""
    fix = f"Save the table as “CSV UTF-8”, with the columns `{key_column}` and `log_bf`."
    text = read_text(path, limits.TABLE_BYTES, f"{fix} In R, use write.csv.")

    def has_key(row: list[str]) -> int:
        return len(row) > 1 and _plain_name(key_column) in map(_plain_name, row)

    if not (sheet := parse_sheet(text, str(path), has_key)):
        why = f"no header row with `{key_column}` and a result was found"
        raise InputError(why, str(path), fix=fix)
    return sheet


def parse_sheet(
    text: str, file: str, likeness: Callable[[list[str]], int], *, is_data: bool = False
) -> Sheet | None:
    """Takes the first delimiter and row that are most like a header, if any is at all like one."""
    best, found = 0, None
    for delimiter in _DELIMITERS:
        for count, (_, row) in enumerate(_first_rows(text, file, delimiter), 1):
            is_split_elsewhere = delimiter == " " and re.search("[,;\t|]", "".join(row))
            if not is_split_elsewhere and (score := likeness(row)) > best:
                best, found = score, (delimiter, count)
    if not found:
        return None
    rows = _rows(text, file, found[0])
    *_, (line, header) = itertools.islice(rows, found[1])
    # With spaces between the cells, one that is left out moves the others.
    fewest = len(set(header) - {""}) if is_data and found[0] == " " else 0
    return _read_rows(Sheet(file, header, line, [], [], found[0]), rows, fewest)


def _first_rows(text: str, file: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """With a wrong delimiter, a quote may seem never to end."""
    with suppress(InputError):
        yield from itertools.islice(_rows(text, file, delimiter), _HEADER_SEARCH_ROWS)


def _rows(text: str, file: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    except csv.Error as error:
        why = f"this is not a CSV table: {error}"
        raise InputError(why, file, reader.line_num, "Check its quotes.") from None


def _read_rows(sheet: Sheet, rows: Iterator[tuple[int, list[str]]], fewest_cells: int) -> Sheet:
    """Adds the remaining rows to the sheet, skipping blanks, comments and repeated headers."""
    for line, cells in rows:
        # In a single column, a label may be the column's own name.
        is_header = cells == sheet.header and len(list(filter(None, cells))) > 1
        if any(cells) and not is_header and not cells[0].startswith(("# ", "```")):
            sheet.rows.append(cells)
            sheet.lines.append(line)
        else:
            sheet.skipped.append((line, cells))
        if len(sheet.rows) > limits.SIMULATIONS:
            raise sheet.error(
                -1,
                f"the table is past the limit of {limits.SIMULATIONS:,} rows",
                "Use a part of it.",
            )
    width = len(sheet.header)
    # R's write.table leaves the column of row names out of the header.
    if (
        len(sheet.rows) > 2
        and all(len(row) == width + 1 for row in sheet.rows)
        # A decimal comma would add a cell to each row too.
        and (sheet.delimiter != "," or any("." in cell for row in sheet.rows for cell in row))
        and len({row[0] for row in sheet.rows}) == len(sheet.rows)
    ):
        sheet.header.insert(0, "")
        width += 1
    for at, row in enumerate(sheet.rows):
        if any(row[width:]) or len(row) < fewest_cells:
            why = f"this row has {len(row)} cells and the header {width}"
            raise sheet.error(at, why, "With decimal commas, separate the columns by semicolons.")
        row += [""] * (width - len(row))
    return sheet
