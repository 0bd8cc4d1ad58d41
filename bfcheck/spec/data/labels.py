"""The order of a column's labels: as the user states it, by meaning, or as the file has it."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

import numpy as np

from bfcheck.spec.data.cells import Column, whole_number
from bfcheck.spec.data.missing_codes import is_missing_label
from bfcheck.spec.data.roles import Role
from bfcheck.spec.sheets.sheet import NUMBER

_ANSWERS = dict.fromkeys(("no", "n", "f", "incorrect", "error", "wrong", "failure", "miss"), 0)
_ANSWERS |= dict.fromkeys(("yes", "y", "t", "correct", "success", "hit"), 1)
_WITH_CODE = re.compile(r"(.+):\s*([-+]?(?:\d+\.?\d*|\.\d+))")


def in_order(labels: Iterable[str]) -> list[str]:
    """Sorts numbers by size, and text regardless of case, as R's `factor` does."""
    labels = list(labels)
    with suppress(ArithmeticError):
        return sorted(labels, key=lambda each: (Decimal(each), each))
    return sorted(labels, key=lambda each: (each.casefold(), each))


def is_default_order(labels: Sequence[str]) -> bool:
    """Whether some alphabet, and so perhaps nobody, put them in this order."""

    def letters(label: str) -> str:
        return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", label).casefold())

    return list(labels) in (in_order(labels), sorted(labels), sorted(labels, key=letters))


def codes_by_meaning(name: str, labels: Collection[str]) -> dict[str, float] | None:
    """Codes words such as `yes` and `no` as 1 and 0."""
    codes: dict[str, float] = {each: _ANSWERS.get(each.casefold(), -1) for each in labels}
    # In a column `error`, the 1 may well stand for an error.
    counts_errors = any(
        len(x) > 2 and x.casefold() in name.casefold() for x in codes if not codes[x]
    )
    is_clear = -1 not in codes.values() and len(set(codes.values())) == len(codes)
    return codes if is_clear and not counts_errors else None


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
    seen = set(cells)
    labels = (x for x in column.levels.values() if x in seen or not is_missing_label(x))
    return Column(column.title, cells, None, {each: each for each in labels})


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
    last = np.inf if role.last_code is None else role.last_code
    if (
        role.first_code is not None
        and not role.first_code <= numbers.min() <= numbers.max() <= last
    ):
        return as_labels(column)
    if role.first_code != 1 and list(levels) == ["1", "2"]:
        # This is how a factor is exported, of which the program may expect 0 and 1.
        return as_labels(column)._replace(levels={})
    return column
