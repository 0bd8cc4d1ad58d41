"""Reads the Bayes factors that the user already has, from `--reported` or the key `reported`."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from bfcheck.base.errors import InputError, suggest
from bfcheck.base.text import listed, quoted

_EXAMPLE = "Write one number, with a point as its decimal sign, such as 4.81, 2.3e5 or 1/3.2."
_LONGEST, _LARGEST_EXPONENT = 100, 10**5


class Typed(NamedTuple):
    """A number, and the range of those that round to it."""

    text: str
    value: Decimal
    low: Decimal
    high: Decimal

    @property
    def log(self) -> float:
        return _log(self.value)

    @property
    def is_rough(self) -> bool:
        """As a number of one digit is."""
        return self.high - self.low > abs(self.value) / 10

    def distance_to(self, value: float) -> float:
        return max(float(self.low) - value, value - float(self.high), 0)

    def log_distance_to(self, log_value: float) -> float:
        return max(_log(self.low) - log_value, log_value - _log(self.high), 0)


def _log(value: Decimal) -> float:
    return float(value.ln()) if value > 0 else -math.inf


def as_texts(given: Any) -> list[str]:
    """Returns a number, a list or a mapping as the words that `--reported` takes."""
    if isinstance(given, Mapping):
        return [f"{name}={value}" for name, value in given.items()]
    return [str(each) for each in (given if isinstance(given, list | tuple) else [given])]


def reported_values(texts: Sequence[str], models: Sequence[str]) -> dict[str, Typed]:
    """Returns each value by the model whose Bayes factor over the first it is."""
    reference, *others = models
    found: dict[str, Typed] = {}
    for text in texts:
        name, _, number = (each.strip() for each in text.rpartition("="))
        if not name and others[1:]:
            why = f"the reported {quoted(text)} does not say which model it is of"
            raise InputError(why, fix=f"Name one, as in `--reported {others[0]}={number}`.")
        name = name or others[0]
        if name not in others:
            fix = f"You can name {listed(list(map(quoted, others)), 10)}."
            hint = None if name == reference else suggest(name, others)
            why = f"a Bayes factor is reported for {quoted(name)}, which has none"
            raise InputError(why, fix=hint or fix)
        if name in found:
            raise InputError(f"two Bayes factors are reported for {name}", fix="Keep one.")
        found[name] = _typed(number)
    return found


def _typed(text: str) -> Typed:
    is_inverse = text.replace(" ", "").startswith("1/")
    digits = text.partition("/")[2] if is_inverse else text
    try:
        value = Decimal(digits.replace("\N{MINUS SIGN}", "-") if len(text) < _LONGEST else "NaN")
    except InvalidOperation:
        value = Decimal("NaN")
    if not value.is_finite() or abs(value.adjusted()) > _LARGEST_EXPONENT:
        why = f"the reported Bayes factor {quoted(text[:_LONGEST])} is not a number"
        raise InputError(why, fix=_EXAMPLE)
    if not value:
        why = f"the reported Bayes factor {quoted(text)} has no digit but 0"
        raise InputError(why, fix="Give more digits, as in 0.0004 or 4e-9.")
    half = Decimal(5).scaleb(int(value.as_tuple().exponent) - 1)
    if is_inverse:
        return Typed(text, 1 / value, 1 / (value + half), 1 / (value - half))
    return Typed(text, value, value - half, value + half)
