"""The order of a column's labels: as the user states it, by meaning, or as the file has it."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from bfcheck.inputs.data.cells import Column, whole_number
from bfcheck.inputs.data.missing_codes import non_answers
from bfcheck.inputs.data.roles import Role
from bfcheck.inputs.sheets.spelling import NUMBER, in_order, is_default_order

_ANSWERS = dict.fromkeys(("no", "n", "false", "f"), 0) | dict.fromkeys(("yes", "y", "true", "t"), 1)
_RESULTS = dict.fromkeys(("incorrect", "error", "wrong", "failure", "miss"), 0)
_RESULTS |= dict.fromkeys(("correct", "success", "hit"), 1)
_COUNTS_ERRORS = re.compile(r"(?i)err|fail|miss|wrong|false|in_?corr|in_?acc|lapse|slip|fault|fehl")
_WITH_CODE = re.compile(r"(.+):\s*([-+]?(?:\d+\.?\d*|\.\d+))")


def codes_by_meaning(name: str, labels: Collection[str]) -> dict[str, float] | None:
    """Codes words such as `yes` and `no` as 1 and 0."""
    # In a column `errors`, the 1 may well stand for an error.
    meanings = _ANSWERS if _COUNTS_ERRORS.search(name) else _ANSWERS | _RESULTS
    codes: dict[str, float] = {each: meanings.get(each.casefold(), -1) for each in labels}
    is_clear = -1 not in codes.values() and len(set(codes.values())) == len(codes)
    return codes if is_clear else None


def stated_codes(
    stated: Sequence[str] | Mapping[str, float], present: Collection[str]
) -> Mapping[str, float | None]:
    """Returns the labels of `--levels` as the column spells them, with any codes given there."""
    codes: Mapping[str, float | None] = dict.fromkeys(stated)
    if isinstance(stated, Mapping):
        codes = stated
    elif not any(each in present for each in stated):
        pairs = [each for each in map(_WITH_CODE.fullmatch, stated) if each]
        if len(pairs) == len(stated):
            codes = {each[1].strip(): float(each[2]) for each in pairs}

    def spelled(label: str) -> str:
        forms = (unicodedata.normalize("NFC", label), whole_number(label), label.upper())
        return next((each for each in forms if each and each in present), label)

    return {spelled(label): code for label, code in codes.items()}


def as_labels(column: Column) -> Column:
    """Returns a column of SPSS or Stata with the label in place of each number."""
    cells = [column.levels.get(each, each) for each in column.cells]
    return Column(column.title, cells, None, {each: each for each in column.levels.values()})


def without_unused_missing(column: Column) -> Column:
    """A level such as `Don't know` that no row has is no category. Nor is a 9 after 1 to 5."""
    seen, levels = set(column.cells), column.levels
    categories = set(levels)
    if any(cell != label for cell, label in levels.items()):
        codes = np.array(list(levels), float)
        runs = np.split(list(levels), np.flatnonzero(np.diff(codes) > 1) + 1)
        if len(used := [each for each in runs if seen.intersection(each)]) == 1:
            categories = set(used[0])
    categories -= set(non_answers(levels))
    return column._replace(levels={x: levels[x] for x in levels if x in seen or x in categories})


def with_levels_understood(column: Column, role: Role) -> Column:
    """Decides whether a column with declared levels and numbers stands for one or the other.

    What is left with neither `numbers` nor `levels` is coded as any text is.
    """
    levels, numbers = column.levels, column.numbers
    if not levels or numbers is None:
        return column
    is_labelled = set(column.cells) <= levels.keys() and len(set(levels.values())) == len(levels)
    if not is_labelled:
        return column._replace(levels={})
    if all(cell == label for cell, label in levels.items()):
        # A factor of numbers stands for those, unless it was given another order as an index.
        is_reordered = role.first_code == 1 and list(levels) != in_order(levels)
        return column._replace(numbers=None, levels={}) if is_reordered else column
    if all(map(NUMBER.fullmatch, levels.values())):
        labels = as_labels(column)
        is_index = role.first_code == 1 and list(labels.levels) == in_order(labels.levels)
        are_equal = all(whole_number(label) == cell for cell, label in levels.items())
        return column if is_index or are_equal else labels._replace(levels={})
    labels = as_labels(column)
    last = np.inf if role.last_code is None else role.last_code
    first = -np.inf if role.first_code is None else role.first_code
    if not first <= numbers.min() <= numbers.max() <= last:
        # Of 1 and 2, either may stand for the program's 1.
        return labels if role.first_code == 1 else labels._replace(levels={})
    if role.first_code != 1 and list(levels) == ["1", "2"]:
        # This is how a factor is exported, of which the program may expect 0 and 1.
        return labels._replace(levels={})
    # The alphabet numbers an exported factor, from 1 in R and Stata and from 0 in pandas.
    from_zero = [str(at) for at in range(len(levels) + 1)]
    is_numbered = list(levels) in (from_zero[:-1], from_zero[1:]) and list(levels) != ["0", "1"]
    return labels if is_numbered and is_default_order(list(labels.levels)) else column
