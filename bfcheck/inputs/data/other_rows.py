"""Finds rows that may be no observations: totals, means and the like, or a row commented out."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.inputs.sheets.sheet import Sheet
from bfcheck.inputs.sheets.spelling import is_missing

_WORDS = (
    r"totals?|sum|means?|average|avg|median|overall|sd|sem|std|st(andard|d)?\.? ?(dev|err)\w*"
    "|variance|summe|gesamt|mittelwert|moyenne|somme|promedio|totaal|gemiddelde|minimum|maximum"
    "|pooled|combined|summary|(random|fixed|common)[ -]effects?|(re|fe|ee) model"
)
_SUMMARY = re.compile(
    rf"(?i)\W*((grand |sub-?|weighted )?({_WORDS})\b.{{0,30}}|all( \w+)?|n|count|min|max)\W*"
)
_WORD = re.compile(rf"(?i)\b({_WORDS}|subtotal|all|n|count|min|max|m|se|var)\b")
_LONGEST_NAME = 40
_LAST_ROWS = 8
_FEWEST_ROWS = 2
_BY_CHANCE = 1e-4
"""Rows this unlikely to equal statistics of the others need nothing else to mark them."""
_BY_CHANCE_IF_HINTED = 2e-3
_BY_CHANCE_IF_MARKED = 0.1


def summary_rows(sheet: Sheet, columns: Sequence[Floats], used: Sequence[int]) -> list[int]:
    """`columns` are the numbers that the programs get, and `used` all the columns that they do."""
    varied = [each for each in columns if np.isfinite(each).all() and np.ptp(each)]
    return sorted({*_at_the_end(sheet, varied, used), *_subtotals(sheet, varied)})


def commented_rows(sheet: Sheet) -> list[int]:
    marked = [at for at, row in enumerate(sheet.rows) if re.match(r"# .*\w", row[0])]
    return marked if sheet.delimiter and len(marked) < len(sheet.rows) else []


def seeming_purpose(sheet: Sheet, row: int) -> str | None:
    """Says what a row with a faulty cell seems to be, if it is no observation."""
    has_digits = [any(map(str.isdigit, "".join(each))) for each in sheet.rows[:2]]
    if row == 0 and has_digits == [False, True]:
        return "units or a second header"
    if row and _new_in(sheet, row, _SUMMARY.fullmatch):
        return "totals or the like"
    return None


def _at_the_end(sheet: Sheet, columns: Sequence[Floats], used: Sequence[int]) -> range:
    count, skipped = len(sheet.rows), {line for line, _ in sheet.skipped}
    for start in range(max(count - _LAST_ROWS, _FEWEST_ROWS), count):
        is_set_apart = sheet.lines[start] - 1 in skipped
        lacks_cell = bool(_new_in(sheet, start, is_missing))
        # Among remarks, a word such as `average` says nothing of its row.
        is_named = any(
            at == 0 or at in used or lacks_cell or is_set_apart
            for at in _new_in(sheet, start, _SUMMARY.fullmatch)
            if _name_summaries([row[at] for row in sheet.rows[start:] if row[at]])
        )
        if is_named or (is_set_apart and lacks_cell):
            return range(start, count)
        is_marked = is_set_apart or bool(_new_in(sheet, start, _word_in))
        chances = [_chance(columns, row, slice(start)) for row in range(start, count)]
        all_match = len(chances) > 1 and max(chances) < 1
        threshold = _BY_CHANCE_IF_HINTED if lacks_cell or all_match else _BY_CHANCE
        if is_marked:
            threshold = _BY_CHANCE_IF_MARKED
        if chances[0] < 1 and math.prod(chances) < threshold:
            return range(start, count)
    return range(0)


def _name_summaries(cells: Sequence[str]) -> bool:
    """A subject called Max has several rows, where a maximum has one."""
    return all(map(_word_in, cells)) and len(set(cells)) == len(cells)


def _new_in(sheet: Sheet, row: int, test: Callable[[str], object]) -> list[int]:
    """Returns the columns in which this row is the first to pass the test."""
    passing = (at for at, cell in enumerate(sheet.rows[row]) if test(cell))
    earlier = sheet.rows[:row]
    return [at for at in passing if not any(test(each[at]) for each in earlier if each[at:])]


def _word_in(cell: str) -> str:
    found = _WORD.search(cell) if len(cell) <= _LONGEST_NAME else None
    return found[0].casefold() if found else ""


def _subtotals(sheet: Sheet, columns: Sequence[Floats]) -> Iterator[int]:
    """Yields rows such as `ann Total` that hold statistics of the rows above, or of all others."""
    for at in range(len(sheet.header)):
        words = {cell: _word_in(cell) for cell in {row[at] for row in sheet.rows}}
        if not any(words.values()):
            continue
        is_plain = np.array([not words[row[at]] for row in sheet.rows])
        chances: dict[str, dict[int, float]] = defaultdict(dict)
        for row, above in _runs_above(is_plain):
            chances[words[sheet.rows[row][at]]][row] = _chance(columns, row, above)
        for by_row in chances.values():
            matching = [row for row, chance in by_row.items() if chance < _BY_CHANCE_IF_MARKED]
            if 2 * len(matching) > len(by_row):
                yield from matching


def _runs_above(is_plain: Bools) -> Iterator[tuple[int, slice]]:
    """Yields some of the other rows, each with the nearest run of plain ones."""
    edges = np.flatnonzero(np.diff(is_plain, prepend=False, append=False)).reshape(-1, 2)
    if not edges.size:
        return
    for row in np.flatnonzero(~is_plain)[:200]:
        nearest = max(np.searchsorted(edges[:, 0], row) - 1, 0)
        yield int(row), slice(*edges[nearest])


def _chance(columns: Sequence[Floats], row: int, others: slice) -> float:
    """Returns roughly how likely an observation is to match statistics of the others this well."""
    chance = 1.0
    for column in columns:
        value, rest = float(column[row]), column[others]
        if rest.size < _FEWEST_ROWS or value in rest or not (spread := rest.std(ddof=1)):
            continue
        exponent = Decimal(repr(value)).normalize().as_tuple().exponent
        rounding = max(10.0 ** min(int(exponent), 0) / 2, 1e-12 * abs(value))
        statistics = [rest.mean(), rest.sum(), np.median(rest), spread, spread**2, rest.std()]
        for statistic in (*statistics, spread / math.sqrt(rest.size)):
            if abs(value - statistic) <= 1.001 * rounding:
                # An observation is rare far from the others, where a sum lies.
                distance = abs(statistic - rest.mean()) / spread
                density = len(columns) / (spread * (1 + distance**2))
                chance *= min(1, 4 * rounding * density)
                break
    return chance
