"""Reads one column of a table of data, and refuses what would otherwise be misread."""

import re
import unicodedata
from collections import Counter

import numpy as np

from bfcheck.arrays import Floats
from bfcheck.spec.sheet import GROUPED_THOUSANDS, MISSING, Sheet

_MISSING = MISSING | {"null", ".", "-", "–", "—", "--", "?", "missing", "#null!", "#ref!", "#name?"}
_NUMBER = re.compile(
    r"(?i)[-+−–(]?\s*((\d[\d.,'’\s]*|[.,]\d+)(e[-+−]?\d+|\s*×\s*10.+)?\s*[%)]?|inf|infinity|∞)"
)
_LOGICAL = {"false": 0.0, "true": 1.0}
_SUMMARY = re.compile(r"(?i)(grand |sub)?(totals?|sum|mean|average|median|sd|overall)\W*")
_DECIMAL = re.compile(r"[-+−]?\d*([.,])\d+")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_MARKUP = re.compile(r"</?(b|i|u|em|strong|span|p|br) ?/?>|&nbsp;|\*\*")
_COMPLETE = "Fill it in, or remove the row. bfcheck never drops one."


def values_of(sheet: Sheet, column: int, fix_if_missing: str = "") -> Floats | list[str]:
    """Returns the column's numbers, or its labels."""
    cells = [unicodedata.normalize("NFC", each) for each in sheet.texts(column)]
    for row, cell in enumerate(cells):
        if cell.casefold() in _MISSING:
            written = sheet.rows[row][column]
            why = f"row {row + 1} has no value in the column `{sheet.header[column]}`"
            why += f", only `{written}`" * bool(written)
            raise sheet.error(row, why, f"{_COMPLETE} {fix_if_missing}".strip())
    if all(cell.casefold() in _LOGICAL for cell in cells):
        return np.array([_LOGICAL[cell.casefold()] for cell in cells])
    are_numbers = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
    if all(are_numbers):
        _refuse_unclear_marks(sheet, column, cells)
        return sheet.numbers(column, "Write a plain number.")
    if any(are_numbers):
        row = are_numbers.index(2 * sum(are_numbers) < len(cells))
        why = f"`{sheet.header[column]}` mixes numbers and text: row {row + 1} has `{cells[row]}`"
        raise sheet.error(row, why, "Correct the cell, or remove a row that holds no observation.")
    _refuse_other_spellings(sheet, column, cells)
    return cells


def _refuse_other_spellings(sheet: Sheet, column: int, cells: list[str]) -> None:
    usual: dict[str, str] = {}
    for cell, _ in Counter(cells).most_common():
        if _CONTROL.search(cell):
            why = f"`{sheet.header[column]}` has a tab, line break or control code in {cell!r}"
            raise sheet.error(cells.index(cell), why, "Type the label again without it.")
        if (other := usual.setdefault(_gist(cell), cell)) != cell:
            why = f"`{sheet.header[column]}` has both `{other}` and `{cell}`"
            fix = "Spell them alike if they are the same group, or else more differently."
            raise sheet.error(cells.index(cell), why, fix)


def _gist(label: str) -> str:
    """Leaves out case, spaces, a final stop, the forms of a letter, and what pasting brings."""
    plain = _MARKUP.sub("", unicodedata.normalize("NFKC", label).casefold())
    visible = (x for x in plain if not x.isspace() and unicodedata.category(x) != "Cf")
    return "".join(visible).rstrip(".,;:")


def _refuse_unclear_marks(sheet: Sheet, column: int, cells: list[str]) -> None:
    """`1.234` is no decimal for certain if other columns have decimal commas, nor the reverse."""
    marked = [row for row, cell in enumerate(cells) if "." in cell or "," in cell]
    if not marked or not all(GROUPED_THOUSANDS.fullmatch(cells[row]) for row in marked):
        return
    cell = cells[marked[0]]
    found = (_DECIMAL.fullmatch(x) for row in sheet.rows for x in row)
    marks = {each[1] for each in found if each and not GROUPED_THOUSANDS.fullmatch(each[0])}
    usual = marks or {"," if sheet.delimiter == ";" else "."}
    if not usual <= set(cell):
        why = (
            f"the mark in `{cell}`, in `{sheet.header[column]}`, could be for decimals or thousands"
        )
        fix = "Save the numbers with commas between columns, a decimal point and no grouping."
        raise sheet.error(marked[0], why, fix)


def refuse_other_rows(sheet: Sheet, numbers: list[Floats]) -> None:
    """Refuses a row of totals, given the columns of numbers that are used."""
    last = len(sheet.rows) - 1
    for column in range(len(sheet.header)):
        rows = [at for at, row in enumerate(sheet.rows) if _SUMMARY.fullmatch(row[column])]
        others = (row[column] for row in sheet.rows)
        if rows and (rows == [last] or not any(map(_is_label, others))):
            why = f"this row, with `{sheet.rows[rows[0]][column]}`, seems to sum up the others"
            raise sheet.error(rows[0], why, "Remove it, or rename it if it is an observation.")
    varied = [each for each in numbers if np.count_nonzero(each[:-1]) > 4]
    is_unlabelled = "" in sheet.rows[last][: len(sheet.header)] or len(varied) > 1
    if varied and is_unlabelled and all(np.isclose(x[:-1].sum(), x[-1]) and x[-1] for x in varied):
        raise sheet.error(last, "this row holds the sums of the others", "Remove it.")


def _is_label(cell: str) -> bool:
    return bool(cell) and not (_SUMMARY.fullmatch(cell) or _NUMBER.fullmatch(cell))
