"""How cells spell numbers and missing values, and the order in which their labels are sorted."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal

import numpy as np

from bfcheck.base.text import listed, quoted

MISSING = frozenset({"", "na", "nan", "n/a", "<na>", "#n/a", "#num!", "#value!", "#div/0!"})
ABSENT = "<NA>"
"""What a data frame declares to be missing. A cell with the text `NA` could be a label."""
_EXACT_DIGITS = 15
"""A spreadsheet keeps no more of a number, and a double hardly more."""
NUMBER = re.compile(
    r"(?i)[-+−–(]?\s*((\d[\d.,'’\s]*|[.,]\d+)(e[-+−]?\d+|\s*×\s*10.+)?\s*[%)]?|inf|infinity|∞)"
)
GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+")
_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
"""In the order in which R's usual locales sort it, ahead of digits and letters."""


def listed_names(names: Iterable[str], most: int = 5) -> str:
    """Lists a user's titles or labels, each between backticks."""
    return listed(list(map(quoted, names)), most)


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def is_number_or_missing(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) or is_missing(cell)


def as_cell(value: object) -> str:
    """Writes a value from a binary file as the text that is read back as that very value."""
    if value is None:
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).upper()
    if not isinstance(value, int | float | np.number):
        return str(value).strip()
    number = float(value)
    if abs(number) >= 10**_EXACT_DIGITS:
        return np.format_float_scientific(number, min_digits=1)
    text = repr(number).removesuffix(".0")
    # With a fourth decimal, the point of 1.234 cannot be taken for a mark of thousands.
    return f"{text}0" if GROUPED_THOUSANDS.fullmatch(text) else text


def as_cells(values: Iterable[object]) -> list[str]:
    """Writes a column of a data frame, in which None and NaN are missing values."""
    return [ABSENT if each is None or each != each else as_cell(each) for each in values]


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

    def punctuation_first(label: str) -> list[int]:
        plain = unicodedata.normalize("NFKD", label).casefold()
        kept = (each for each in plain if not unicodedata.combining(each))
        return [_PUNCTUATION.find(x) if x in _PUNCTUATION else 100 + ord(x) for x in kept]

    alphabets = (str, letters, punctuation_first)
    return list(labels) in (in_order(labels), *(sorted(labels, key=each) for each in alphabets))
