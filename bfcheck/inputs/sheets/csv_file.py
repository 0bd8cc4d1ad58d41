"""Reads CSV files in the various forms that R, pandas and spreadsheets write."""

import csv
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from bfcheck.base import limits
from bfcheck.base.errors import InputError
from bfcheck.inputs.sheets.finding import Header, Rows, Wanted, find_header, sheet_under
from bfcheck.inputs.sheets.sheet import Sheet, refuse_large_table
from bfcheck.inputs.sheets.spelling import NUMBER, is_number_or_missing

_DELIMITERS = ",;\t| "
_LINE = re.compile(r"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")
_DECIMAL_COMMA = re.compile(r"[-+−]?\d+(,\d+([eE][-+]?\d+)?)?|NA")
_FEWEST_NUMBERED = 4
_FILLED_LINE = re.compile(r"\w[^\r\n]*+")


def parse_csv(text: str, file: str, wanted: Wanted) -> Sheet | None:
    """Takes the first delimiter and row that are most like a header, if any is at all like one."""
    csv.field_size_limit(limits.TABLE_LINE)
    headers = {each: _header(text, file, each, wanted) for each in _DELIMITERS}
    delimiter = max(headers, key=lambda each: headers[each].likeness)
    if not (header := headers[delimiter]).likeness:
        # This raises the error, if there is one, that kept the header from being found.
        for each in _DELIMITERS[:3]:
            find_header(_rows(text, file, each), len)
        return None
    # Counting the lines is far quicker than reading them.
    _, names = next(itertools.islice(_rows(text, file, delimiter), header.rows_above, None))
    lines = sum(1 for _ in itertools.islice(_FILLED_LINE.finditer(text), 2 * limits.ROWS))
    refuse_large_table(file, lines - header.rows_above - 1, len(names))
    sheet = sheet_under(header, _rows(text, file, delimiter), file, delimiter)
    if delimiter == "," and _is_one_column_with_decimal_commas(sheet):
        sheet.rows[:] = [[",".join(row)] for row in sheet.rows]
    # With spaces between the cells, one that is left out moves the others.
    fewest = len(set(names) - {""}) if wanted.is_data and delimiter == " " else 0
    _refuse_swallowed_rows(sheet)
    _square(sheet, fewest)
    return sheet


def _header(text: str, file: str, delimiter: str, wanted: Wanted) -> Header:
    def likeness(row: list[str]) -> float:
        is_split_elsewhere = delimiter == " " and re.search("[,;\t|]", "".join(row))
        return 0 if is_split_elsewhere else wanted.likeness(row)

    def readable_rows() -> Rows:
        """With a wrong delimiter, a quote may seem never to end."""
        with suppress(InputError):
            yield from _rows(text, file, delimiter)

    return find_header(readable_rows(), likeness)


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
    for at, row in enumerate(sheet.rows):
        for column, cell in enumerate(row):
            if ("\n" in cell or "\r" in cell) and _holds_rows(sheet, row, column):
                why = "a quote opens here and is not closed, so that the next rows are in its cell"
                line = sheet.lines[at] - len(cell.splitlines()) + 1
                raise InputError(why, sheet.file, line, "Remove the quote.")


def _holds_rows(sheet: Sheet, row: list[str], column: int) -> bool:
    """Whether a line of the cell would fit the table, with numbers where its own row has them."""
    first, *later = (each.split(sheet.delimiter) for each in row[column].splitlines())
    width, numeric = len(sheet.header), [at for at, x in enumerate(row) if NUMBER.fullmatch(x)]

    def fits(cells: list[str], start: int) -> bool:
        tested = [cells[at - start].strip() for at in numeric if 0 <= at - start < len(cells)]
        return all(map(is_number_or_missing, tested)) and any(tested)

    if not numeric:
        return any(len(cells) >= width for cells in later)
    if len(first) == width - column and fits(first, column):
        return True
    return any(len(cells) >= width and fits(cells, 0) for cells in later)


def _are_numbered(sheet: Sheet) -> bool:
    """Whether the first cells count the rows, as R's row names do."""
    counts = all(row[0] == str(number) for number, row in enumerate(sheet.rows, 1))
    return counts and len(sheet.rows) >= _FEWEST_NUMBERED


def _is_one_column_with_decimal_commas(sheet: Sheet) -> bool:
    """One column has no semicolon to show what its commas are."""
    are_numbers = all(_DECIMAL_COMMA.fullmatch(",".join(row)) for row in sheet.rows)
    return len(sheet.header) == 1 and are_numbers and not _are_numbered(sheet)


def _has_unnamed_row_names(sheet: Sheet) -> bool:
    """R's write.table leaves the column of row names out of the header."""
    rows = sheet.rows
    if len(rows) <= 2 or any(len(row) != len(sheet.header) + 1 for row in rows):
        return False
    # A delimiter at the end of each row adds a cell too, and so does a decimal comma.
    if not any(row[-1] for row in rows) or len({row[0] for row in rows}) < len(rows):
        return False
    has_points = any("." in cell for row in rows for cell in row)
    return sheet.delimiter != "," or _are_numbered(sheet) or has_points


def _square(sheet: Sheet, fewest_cells: int) -> None:
    """Gives each row as many cells as the header."""
    if _has_unnamed_row_names(sheet):
        sheet.header.insert(0, "")
    width = len(sheet.header)
    for at, row in enumerate(sheet.rows):
        if any(row[width:]) or len(row) < fewest_cells:
            why = f"this row has {len(row)} cells and the header {width}"
            raise sheet.error(at, why, "With decimal commas, separate the columns by semicolons.")
        row += [""] * (width - len(row))
