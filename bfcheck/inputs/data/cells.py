"""Reads one column of a table of data, and refuses what would otherwise be misread."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from statistics import median
from typing import NamedTuple

import numpy as np

from bfcheck.base.arrays import Floats
from bfcheck.base.errors import InputError
from bfcheck.base.text import quoted
from bfcheck.inputs.data.other_rows import seeming_purpose
from bfcheck.inputs.data.questions import Vouched, answer_for, listing
from bfcheck.inputs.data.roles import Role
from bfcheck.inputs.sheets.sheet import Sheet
from bfcheck.inputs.sheets.spelling import ABSENT, GROUPED_THOUSANDS, MISSING, NUMBER
from bfcheck.records.options import Answers

_MISSING = MISSING | {"null", ".", "-", "–", "—", "--", "?", "missing", "#null!", "#ref!", "#name?"}
_WHOLE = re.compile(r"(?i)[-+]?(\d{1,300}([.,](0{0,2}|0{4,}))?|\d(\.\d+)?e\+\d\d)")
_ROUNDED = re.compile(r"(?i)\d([.,]\d+)?e\+(1[1-9]|[2-9]\d)")
_LOGICAL = dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar"), 0.0)
_LOGICAL |= dict.fromkeys(("true", "wahr", "vrai", "verdadero", "vero", "waar"), 1.0)
"""Excel writes them in its own language."""
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_MARKUP = re.compile(r"</?(b|i|u|em|strong|span|p|br) ?/?>|&nbsp;|\*\*")
_COMPLETE = "Fill it in, or remove the row. bfcheck never drops one."


class Column(NamedTuple):
    title: str
    cells: Sequence[str]
    """With a whole number in its plainest spelling, if the column only names groups."""
    numbers: Floats | None
    """None if it holds text."""
    levels: Mapping[str, str]
    """The cells that the file declares for it, in order, each with its label."""


def whole_number(cell: str) -> str | None:
    """Returns the plainest spelling of a whole number, with every digit, or else None."""
    if not _WHOLE.fullmatch(cell):
        return None
    number = Decimal(cell.replace(",", "."))
    return str(int(number)) if number == int(number) else None


class ColumnReader:
    def __init__(self, sheet: Sheet, at: int, name: str, answers: Answers) -> None:
        self._sheet, self._at, self._name, self._title = sheet, at, name, sheet.header[at]
        self._cells = [unicodedata.normalize("NFC", each) for each in sheet.texts(at)]
        self._rows = Counter(self._cells)
        self._vouched = Vouched(answers, name)
        self._has_levels = answer_for(answers.levels, name) is not None
        self._levels = {
            unicodedata.normalize("NFC", cell): unicodedata.normalize("NFC", label)
            for cell, label in sheet.levels.get(at, {}).items()
        }

    def read(self, role: Role, fix_if_missing: str = "") -> Column:
        self._refuse_missing(fix_if_missing)
        column = Column(self._title, self._cells, None, self._levels)
        if all(cell.casefold() in _LOGICAL for cell in self._rows):
            numbers = np.array([_LOGICAL[cell.casefold()] for cell in self._cells])
            return Column(self._title, [each.upper() for each in self._cells], numbers, {})
        if role.names_groups or self._has_levels:
            return self._as_labels(column)
        are_numbers = [bool(NUMBER.fullmatch(cell)) for cell in self._cells]
        if all(are_numbers):
            self._refuse_unclear_marks()
            self._refuse_stray_percent()
            return column._replace(numbers=self._sheet.numbers(self._at, "Write a plain number."))
        if any(are_numbers):
            numbers_are_odd = 2 * sum(are_numbers) < len(are_numbers)
            odd = self._cells[are_numbers.index(numbers_are_odd)]
            raise self._mixture(odd, may_be_real=False)
        self._refuse_other_spellings()
        return column

    def _error(self, cell: str, why: str, fix: str) -> InputError:
        row = self._cells.index(cell)
        if purpose := seeming_purpose(self._sheet, row):
            why += f", and the row seems to hold {purpose}"
        return self._sheet.error(row, why, fix)

    def _or_real(self, condition: str, cell: str) -> str:
        return f" If {condition}, add\n  {listing('--real', self._name, [cell])}"

    def _refuse_missing(self, advice: str) -> None:
        for cell in self._rows:
            is_written = cell not in ("", ABSENT)
            if cell.casefold() in _MISSING and not (is_written and cell in self._vouched):
                why = f"row {self._cells.index(cell) + 1} has no value in the column "
                why += quoted(self._title)
                fix = f"{_COMPLETE} {advice}".strip()
                if is_written:
                    why += f", only {quoted(cell)}"
                    if not any(map(NUMBER.fullmatch, self._rows)):
                        fix += self._or_real("it is a label like the others", cell)
                raise self._error(cell, why, fix)

    def _mixture(self, cell: str, *, may_be_real: bool) -> InputError:
        why = (
            f"{quoted(self._title)} mixes numbers and text: row {self._cells.index(cell) + 1} has "
            f"{quoted(cell)}"
        )
        fix = "Correct the cell, or remove a row that holds no observation."
        if may_be_real:
            fix += self._or_real("it names a group of its own", cell)
        return self._error(cell, why, fix)

    def _as_labels(self, column: Column) -> Column:
        """IDs stay text, since a double holds only 15 digits, and `12e4` need be no number."""
        self._refuse_rounded_ids()
        plain = {cell: whole for cell in self._rows if (whole := whole_number(cell))}
        odd = [cell for cell in self._rows if cell not in plain]
        if not odd and not self._has_vouched_twins(plain):
            cells = [plain[each] for each in self._cells]
            levels = {whole_number(cell) or cell: x for cell, x in self._levels.items()}
            return Column(self._title, cells, np.array(cells, float), levels)
        is_rare = len(odd) == 1 and self._rows[odd[0]] == 1 < median(self._rows.values())
        if plain and is_rare and odd[0] not in self._vouched:
            raise self._mixture(odd[0], may_be_real=True)
        self._refuse_other_spellings()
        return column

    def _refuse_rounded_ids(self) -> None:
        rounded = [cell for cell in self._rows if _ROUNDED.fullmatch(cell)]
        if rounded and not self._has_levels and rounded[0] not in self._vouched:
            why = (
                f"{quoted(self._title)} has {quoted(rounded[0])}, an ID that was stored as a "
                "number and may have lost its last digits, so that groups look alike"
            )
            fix = "Store the IDs as text." + self._or_real("they all still differ", rounded[0])
            raise self._error(rounded[0], why, fix)

    def _has_vouched_twins(self, plain: Mapping[str, str]) -> bool:
        """`7` and `007` may be one subject or two, so the user must say if they are two."""
        usual: dict[str, str] = {}
        for cell in (each for each in self._rows if each.isdigit()):
            if (other := usual.setdefault(plain[cell], cell)) != cell:
                self._refuse_twins(other, cell)
                return True
        return False

    def _refuse_other_spellings(self) -> None:
        usual: dict[str, str] = {}
        for cell, _ in self._rows.most_common():
            if _CONTROL.search(cell):
                why = f"{quoted(self._title)} has a tab, line break or control code in {cell!r}"
                raise self._error(cell, why, "Type the label again without it.")
            if (other := usual.setdefault(_gist(cell), cell)) != cell:
                self._refuse_twins(other, cell)

    def _refuse_twins(self, usual: str, cell: str) -> None:
        if cell not in self._vouched:
            why = f"{quoted(self._title)} has both {quoted(usual)} and {quoted(cell)}"
            fix = "Spell them alike if they are the same group." + self._or_real("not", cell)
            raise self._error(cell, why, fix)

    def _refuse_unclear_marks(self) -> None:
        marked = [cell for cell in self._rows if "." in cell or "," in cell]
        if marked and all(map(GROUPED_THOUSANDS.fullmatch, marked)) and self._may_group(marked):
            why = (
                f"the mark in `{marked[0]}`, in {quoted(self._title)}, could be for decimals or "
                "thousands"
            )
            fix = "Save the numbers with commas between columns, a decimal point and no grouping."
            raise self._error(marked[0], why, fix + self._or_real("it is a decimal", marked[0]))

    def _may_group(self, marked: Sequence[str]) -> bool:
        """`1.250` may be no decimal beside 980, or in a file with decimal commas."""
        if any(each in self._vouched for each in marked):
            return False
        largest_whole = max((float(each) for each in self._rows if each.isdecimal()), default=0)
        largest_marked = max(abs(float(re.split("[.,]", each)[0])) + 1 for each in marked)
        is_usual = self._sheet.decimal_marks <= set(marked[0])
        return largest_whole > 10 * largest_marked or not is_usual

    def _refuse_stray_percent(self) -> None:
        shares = [cell for cell in self._rows if cell.endswith("%")]
        plain = [cell for cell in self._rows if not cell.endswith("%") and cell.strip("0.,")]
        if shares and plain:
            why = f"{quoted(self._title)} has both `{shares[0]}` and `{plain[0]}`"
            raise self._error(plain[0], why, "Give all or none a percent sign.")


def _gist(label: str) -> str:
    """Leaves out case, spaces, a final stop, the forms of a letter, and what pasting brings."""
    # Files that were joined may have one label in two encodings.
    with suppress(UnicodeError):
        label = label.encode("cp1252").decode("utf-8")
    plain = _MARKUP.sub("", unicodedata.normalize("NFKC", label).casefold())
    visible = "".join(x for x in plain if not x.isspace() and unicodedata.category(x) != "Cf")
    return re.sub(r"^#(?=\w)", "", visible.rstrip(".,;:") or visible)
