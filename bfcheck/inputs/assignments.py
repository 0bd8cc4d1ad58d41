"""Reads the names and numbers of options such as `--vary N=20,40` and `--fix H1.b=0.05`."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from bfcheck.base import limits
from bfcheck.base.errors import InputError

Number = int | float


class OptionValues(NamedTuple):
    option: str
    name: str
    """As it was typed, perhaps with a model's name and a dot in front."""
    values: list[Number]

    @property
    def variable(self) -> str:
        """The name without any model's. It suits data, whose names have no dot."""
        return self.name.rpartition(".")[2]

    def error(self, why: str, fix: str | None) -> InputError:
        return InputError(f"`{self.option} {self.name}`: {why}", fix=fix)


def numbers_of(option: str, text: str, example: str) -> list[Number]:
    """Returns the different numbers of a list, in ascending order."""
    words, fix = text.replace(",", " ").split(), f"For example: {option} {example}"
    if not 0 < len(words) <= limits.VARIANTS:
        why = f"`{option}` has {len(words):,} values, and takes 1 to {limits.VARIANTS}"
        raise InputError(why, fix=fix)
    return sorted({number_of(option, word, example) for word in words})


def number_of(option: str, word: str, example: str) -> Number:
    try:
        value = float(Fraction(word) if "/" in word else word)
    except (ValueError, ZeroDivisionError, OverflowError):
        value = math.nan
    if not math.isfinite(value):
        why = f"`{option}` has `{word}`, which is not a number"
        raise InputError(why, fix=f"For example: {option} {example}")
    return int(value) if value.is_integer() and abs(value) < 2**31 else value


def named_texts(option: str, texts: Sequence[str] | None, example: str) -> dict[str, str]:
    """Returns what follows the `=` of each use of an option, by the name before it."""
    found: dict[str, str] = {}
    for text in texts or ():
        name, sign, values = (each.strip() for each in text.partition("="))
        if not (name and sign):
            why = f"`{option} {text}` needs a name, then `=`, then a value"
            raise InputError(why, fix=f"For example: {option} {example}")
        if name in found:
            raise InputError(f"`{option}` names `{name}` twice", fix="Name it once.")
        found[name] = values
    return found


def assignments_of(option: str, texts: Sequence[str] | None, example: str) -> list[OptionValues]:
    return [
        OptionValues(option, name, numbers_of(option, values, example))
        for name, values in named_texts(option, texts, example).items()
    ]


def split_model(name: str, models: Sequence[str]) -> tuple[int | None, str]:
    """Splits `H1.b` into the model's position and `b`. A model's own name may hold dots too."""
    named = [each for each in models if name.startswith(f"{each}.")]
    if not named:
        return None, name
    model = max(named, key=len)
    return models.index(model), name[len(model) + 1 :]
