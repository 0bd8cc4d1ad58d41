"""Finds the table among the rows that people put around it, and among several sheets."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from bfcheck.base.errors import InputError, suggest
from bfcheck.base.text import as_option, quoted
from bfcheck.inputs.sheets.sheet import Sheet, refuse_large_table
from bfcheck.inputs.sheets.spelling import NUMBER, listed_names

Rows = Iterable[tuple[int, list[str]]]
"""Each row's line and cells."""
_HEADER_SEARCH_ROWS = 50


class Wanted(NamedTuple):
    """What is known of the table that is wanted."""

    likeness: Callable[[list[str]], float]
    """Counts the wanted columns that a row names. Those that matter less count as fractions."""
    sheet: str | None = None
    """The sheet or data frame that the user named."""
    is_data: bool = False


class Header(NamedTuple):
    likeness: float
    rows_above: int


def find_header(rows: Rows, likeness: Callable[[list[str]], float]) -> Header:
    """Returns the first of the rows that are most like a header."""
    first_rows = itertools.islice(rows, _HEADER_SEARCH_ROWS)
    found = (Header(likeness(row), at) for at, (_, row) in enumerate(first_rows))
    return max(found, key=lambda each: each.likeness, default=Header(0, 0))


def choose_table(likeness: Mapping[str, float], wanted: Wanted, file: str, kind: str) -> str | None:
    """Returns the sheet or data frame to read, or None if none is at all like the wanted table."""
    if wanted.sheet is not None:
        if wanted.sheet not in likeness:
            fix = suggest(wanted.sheet, likeness) or f"It has {listed_names(likeness)}."
            raise InputError(f"there is no {kind} {quoted(wanted.sheet)}", file, fix=fix)
        likeness = {wanted.sheet: likeness[wanted.sheet]}
    best = int(max(likeness.values(), default=0))
    rivals = [name for name, each in likeness.items() if each and each >= best]
    if len(rivals) > 1:
        why = f"the {kind}s {listed_names(rivals)} each have the columns that are needed"
        raise InputError(why, file, fix=f"Name one, as in {as_option('--sheet', rivals[0])}")
    return rivals[0] if rivals else None


def sheet_under(header: Header, rows: Rows, file: str, delimiter: str = "") -> Sheet:
    """Returns the header and the rows below it, but for blanks, comments and repeated headers."""
    remaining = itertools.islice(rows, header.rows_above, None)
    line, names = next(remaining)
    sheet, widest = Sheet(file, names, line, [], [], delimiter), len(names)
    is_wide = len(list(filter(None, names))) > 1
    last_named = max(at for at, name in enumerate(names) if name)
    for line, cells in remaining:
        if not any(cells):
            sheet.skipped.append((line, cells[:1]))
        # A remark beside the table may reach below it.
        elif not any(cells[: last_named + 1]):
            sheet.skipped.append((line, []))
        # In a single column, a label may be the column's own name.
        elif (is_wide and cells == names) or _is_comment(cells, len(names)):
            sheet.skipped.append((line, cells))
        else:
            sheet.rows.append(cells)
            sheet.lines.append(line)
        widest = max(widest, len(cells))
        refuse_large_table(file, max(len(sheet.rows), len(sheet.skipped) // 2), widest)
    return sheet


def _is_comment(cells: list[str], width: int) -> bool:
    """A row that starts with `#` and has the form of an observation may be one, and is kept."""
    first, others = cells[0], cells[1:]
    if first.startswith("```"):
        return not any(others)
    if not first.startswith("# ") or any(map(NUMBER.fullmatch, others)):
        return False
    if width == 1:
        return any(map(str.isalpha, first))
    return len(cells) != width or not any(others)
