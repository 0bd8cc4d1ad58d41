"""Finds numbers such as -999 that are likelier a code for a missing value than an observation."""

import re
from collections.abc import Mapping
from itertools import takewhile

import numpy as np

from bfcheck.base.arrays import Floats, Ints
from bfcheck.inputs.data.cells import Column
from bfcheck.inputs.data.roles import Role

_NINES = re.compile(r"-?99+(\.9+)?|-9(\.9+)?")
_CODES = re.compile(_NINES.pattern + r"|-?(88+|77+|66+|9+[678])(\.[678]+)?|-[78]")
_MISSING_LABEL = re.compile(
    r"(?i)\W*(missing.*|n\.?/?a\.?|refus(ed|al).*|(do ?n.?t|do not) know.*|dk|unknown|skipped"
    r"|no (answer|response|data|opinion)|not (applicable|answered|asked|available)|prefer not.*"
    r"|(can.?t|cannot) (say|choose)|declined.*|keine (angabe|antwort)|k\. ?a|wei(ß|ss) nicht.*"
    r"|fehlend.*|(sans|non|pas de).réponse|ne sai[st] pas.*|nsp|no (sabe|contesta).*|ns/nc"
    r"|weet (ik )?niet.*|geen antwoord|non (so|sa|risponde)|(would )?rather not.*|iap|inap\w*"
    r"|does( not|n.?t) apply|nicht (beantwortet|zutreffend|erhoben)|no entry|invalid|)\W*"
)
_UNDECIDED = re.compile(r"(?i)\W*(not sure|unsure|undecided|unsicher)\W*")
_EXTREMES = 5
_RARE = 0.2
_MANY_VALUES = 10


def likely_codes(column: Column, role: Role) -> list[float]:
    if column.numbers is None:
        return []
    values, rows = np.unique(column.numbers[np.isfinite(column.numbers)], return_counts=True)
    labelled = [float(cell) for cell in doubtful_levels(column.levels) if float(cell) in values]
    found = set(_far_out(values))
    found.update(_small_negatives(values, rows, role), _above_scale(values, rows, role))
    # A design's conditions and subjects have their share of the rows.
    is_balanced = rows.size and 1 < rows.max() <= 1.1 * rows.min()
    usual = values[(rows >= np.median(rows) / 2) & (is_balanced or role.names_groups)]
    found -= {each for each in usual.tolist() if not _is_nines(each) or each == -9}
    return sorted({*labelled, *found} - set(role.tested_values))


def far_nines(values: Floats) -> list[float]:
    """Returns only the most customary codes, such as -999."""
    distinct = np.unique(values[np.isfinite(values)])
    return [each for each in _far_out(distinct) if _is_nines(each) and abs(each) >= 99]


def _is_nines(value: float) -> bool:
    return bool(_NINES.fullmatch(f"{value:.15g}"))


def non_answers(levels: Mapping[str, str]) -> list[str]:
    """Returns those such as `Don't know` at either end. Within a scale, one is a point of it."""
    cells = list(levels)

    def is_missing(cell: str) -> bool:
        return bool(_MISSING_LABEL.fullmatch(levels[cell]))

    return list(dict.fromkeys([*takewhile(is_missing, cells), *takewhile(is_missing, cells[::-1])]))


def doubtful_levels(levels: Mapping[str, str]) -> list[str]:
    """Adds a last `Not sure`, which may or may not be a point of the scale."""
    found = non_answers(levels)
    last = [each for each in levels if each not in found][2:][-1:]
    return found + [each for each in last if _UNDECIDED.fullmatch(levels[each])]


def _far_out(values: Floats) -> list[float]:
    """Returns the customary codes that lie well outside the range of the other values."""
    ends = np.unique([*values[:_EXTREMES], *values[-_EXTREMES:]]).tolist()
    codes = [each for each in ends if _CODES.fullmatch(f"{each:.15g}")]
    while (others := values[~np.isin(values, codes)]).size:
        far = [code for code in codes if _is_far(code, others[0], others[-1])]
        if far == codes:
            return far
        codes = far
    return []


def _is_far(code: float, low: float, high: float) -> bool:
    # A real value is less often all nines, so these need not lie as far out.
    least_gap = (high - low) / 2 if _is_nines(code) else high - low
    return code < 0 <= low or max(low - code, code - high) > max(least_gap, abs(code) / 10)


def _small_negatives(values: Floats, rows: Ints, role: Role) -> list[float]:
    """Returns such as -1 and -2 among values that are otherwise positive, or on a scale from 0."""
    codes, others = values[values < 0], values[values >= 0]
    if not codes.size or others.size < 2 or (codes % 1).any() or codes[0] < -9:
        return []
    is_rare = role.names_groups or rows[values < 0].sum() < _RARE * rows.sum()
    if others[0] > 0:
        is_code = others[-1] > -2 * codes[0] and (is_rare or others.size >= _MANY_VALUES)
    else:
        is_scale = role.is_count or role.names_groups or others[-1] >= 4
        is_code = codes.size == 1 and codes[0] == -1 and is_scale and is_rare
    return codes.tolist() if is_code else []


def _above_scale(values: Floats, rows: Ints, role: Role) -> list[float]:
    """Returns a rare 9 on a scale that ends at 7 or less, and a 7 or an 8 on one that ends at 5."""
    if values.size < 3 or values[0] < 0 or values[-1] > 9 or (values % 1).any() or role.is_count:
        return []
    is_code = (values == 9) & (8 not in values)
    if 8 in values and 6 not in values and (values <= 5).sum() >= 3:
        is_code = values >= 7
    is_rare = role.names_groups or rows[is_code].sum() < _RARE * rows.sum()
    return values[is_code].tolist() if is_rare else []
