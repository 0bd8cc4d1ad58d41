"""Reads CSV files in the various forms that R, pandas and spreadsheets write."""

import csv
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from bfcheck import limits
from bfcheck.errors import InputError
from bfcheck.spec.sheets.finding import Header, Rows, Search, find_header, sheet_under
from bfcheck.spec.sheets.sheet import Sheet, refuse_large_table

_DELIMITERS = ",;\t| "
_LINE = re.compile(r"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")
_FILLED_LINE = re.compile(r"\w[^\r\n]*+")


def parse_csv(text: str, file: str, search: Search) -> Sheet | None:
    """Takes the first delimiter and row that are most like a header, if any is at all like one."""
    headers = {each: _header(text, file, each, search) for each in _DELIMITERS}
    delimiter = max(headers, key=lambda each: headers[each].likeness)
    if not (header := headers[delimiter]).likeness:
        _refuse_unreadable(text, file)
        return None
    # Counting the lines is far quicker than reading them.
    _, names = next(itertools.islice(_rows(text, file, delimiter), header.rows_above, None))
    lines = sum(1 for _ in itertools.islice(_FILLED_LINE.finditer(text), 2 * limits.ROWS))
    refuse_large_table(file, lines - header.rows_above - 1, len(names))
    sheet = sheet_under(header, _rows(text, file, delimiter), file, delimiter)
    # With spaces between the cells, one that is left out moves the others.
    fewest = len(set(names) - {""}) if search.is_data and delimiter == " " else 0
    _refuse_swallowed_rows(sheet)
    _square(sheet, fewest)
    return sheet


def _header(text: str, file: str, delimiter: str, search: Search) -> Header:
    def likeness(row: list[str]) -> float:
        is_split_elsewhere = delimiter == " " and re.search("[,;\t|]", "".join(row))
        return 0 if is_split_elsewhere else search.likeness(row)

    def readable_rows() -> Rows:
        """With a wrong delimiter, a quote may seem never to end."""
        with suppress(InputError):
            yield from _rows(text, file, delimiter)

    return find_header(readable_rows(), likeness)


def _refuse_unreadable(text: str, file: str) -> None:
    """Raises the error, if there is one, that kept the header from being found."""
    for delimiter in _DELIMITERS[:3]:
        find_header(_rows(text, file, delimiter), len)


def _rows(text: str, file: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = map(partial(_line, file), _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            refuse_large_table(file, 0, len(row))
            yield reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        why = f"this is not a CSV table: {error}"
        raise InputError(why, file, reader.line_num, "Check its quotes.") from None


def _line(file: str, match: re.Match[str]) -> str:
    if match.end() - match.start() > limits.TABLE_LINE:
        why = f"a line is past the limit of {limits.TABLE_LINE:,} characters"
        raise InputError(why, file, fix="Check that this is a table, with a line for each row.")
    return match[0]


def _refuse_swallowed_rows(sheet: Sheet) -> None:
    """A stray quote in a remark makes one cell of all the rows up to the next quote."""
    marks = len(sheet.header) - 1
    for at, row in enumerate(sheet.rows):
        for cell in (each for each in row if "\n" in each or "\r" in each):
            later = cell.splitlines()[1:]
            if any(
                line.count(sheet.delimiter) >= marks and re.search(r"\d", line) for line in later
            ):
                why = "a quote opens here and is not closed, so that the next rows are in its cell"
                raise InputError(why, sheet.file, sheet.lines[at] - len(later), "Remove the quote.")


def _square(sheet: Sheet, fewest_cells: int) -> None:
    """Gives each row as many cells as the header."""
    width = len(sheet.header)
    # R's write.table leaves the column of row names out of the header.
    if (
        len(sheet.rows) > 2
        and all(len(row) == width + 1 for row in sheet.rows)
        # A delimiter at the end of each row adds a cell too, and so does a decimal comma.
        and any(row[-1] for row in sheet.rows)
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
