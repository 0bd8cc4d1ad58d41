"""Finds numbers such as -999 that are likelier a code for a missing value than an observation."""

import re

import numpy as np

from bfcheck.arrays import Floats, Ints
from bfcheck.spec.data.cells import Column
from bfcheck.spec.data.roles import Role

_NINES = re.compile(r"-?99+(\.9+)?|-9(\.9+)?")
_CODES = re.compile(_NINES.pattern + r"|-?(88+|77+|66+|9+[678])(\.[678]+)?|-[78]")
_MISSING_LABEL = re.compile(
    r"(?i)\W*(missing.*|n\.?/?a\.?|refus(ed|al).*|(do ?n.?t|do not) know.*|dk|unknown|skipped"
    r"|no (answer|response|data)|not (applicable|answered|asked|available)|prefer not.*)\W*"
)
_EXTREMES = 5
_RARE = 0.2


def likely_codes(column: Column, role: Role) -> list[float]:
    if column.numbers is None:
        return []
    values, rows = np.unique(column.numbers[np.isfinite(column.numbers)], return_counts=True)
    labelled = [
        float(cell)
        for cell, label in column.levels.items()
        if cell != label and is_missing_label(label) and float(cell) in values
    ]
    found = {*labelled, *_far_out(values), *_single_digits(values, rows, role)}
    return sorted(found - set(role.tested_values))


def is_missing_label(label: str) -> bool:
    return bool(_MISSING_LABEL.fullmatch(label))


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
    least_gap = (high - low) / 2 if _NINES.fullmatch(f"{code:.15g}") else high - low
    return code < 0 <= low or max(low - code, code - high) > max(least_gap, abs(code) / 10)


def _single_digits(values: Floats, rows: Ints, role: Role) -> list[float]:
    """Returns a rare -1 among positive numbers, and a rare 9 on a scale that ends at 7 or less."""
    if values.size < 3:
        return []

    def is_rare(at: int) -> bool:
        usual = np.median(rows) / 2 if role.names_groups else _RARE * rows.sum()
        return bool(rows[at] < usual)

    found = []
    is_positive = values[1] > 0 or (values[1] == 0 and (role.is_count or role.names_groups))
    if values[0] == -1 and is_positive and is_rare(0):
        found.append(-1.0)
    is_scale = values[0] >= 0 and values[-2] <= 7 and not (values % 1).any() and not role.is_count
    if values[-1] == 9 and is_scale and is_rare(-1):
        found.append(9.0)
    return found
