"""What a data file leaves open that could change a result, and the one message that asks for it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from bfcheck.base.errors import InputError
from bfcheck.base.text import as_option, loose_name
from bfcheck.models.groups.coded import Change
from bfcheck.records.options import Answers

T = TypeVar("T")
SORTED = "sorted"
"""In place of a column's labels, it says that their sorted order is the right one."""


class Question(NamedTuple):
    why: str
    how: str
    """What to do, in words that lead up to the option."""
    option: str
    file: str
    line: int | None = None
    size: str = ""
    """The size, such as `K`, if that is what it asks for."""
    also_gives: str = ""
    """The size that follows from its answer."""
    unless: Change | None = None
    """The question is needless if no program is changed by this."""


def answer_for(given: Mapping[str, T], name: str) -> T | None:
    """A column may be named as the table spells it, or as the programs do."""
    alike = (each for key, each in given.items() if loose_name(key) == loose_name(name))
    return given[name] if name in given else next(alike, None)


def listing(option: str, name: str, items: Iterable[str]) -> str:
    """Returns an option such as `--levels dose=low,high`."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(items)
    return as_option(option, f"{name}={line.getvalue()}")


class Vouched:
    """The cells of one column that the user has called real, or has listed as labels."""

    def __init__(self, answers: Answers, name: str) -> None:
        self._real = set(map(_meaning, answer_for(answers.real, name) or ()))
        labels = answer_for(answers.levels, name) or ()
        uncoded = (each.rpartition(":")[0] for each in labels if ":" in each)
        self._labels = set(map(_meaning, [*labels, *uncoded]))

    def __contains__(self, cell: str) -> bool:
        return _meaning(cell) in self._real or _meaning(cell) in self._labels


def _meaning(cell: str) -> str | float:
    """`-999` and `-999.0` are one value."""
    with suppress(ValueError):
        if re.search(r"\d", cell):
            return float(cell.replace("−", "-").replace(",", "."))
    return unicodedata.normalize("NFC", cell)


def asking(questions: Sequence[Question]) -> InputError:
    implied = {each.also_gives for each in questions} - {""}
    needed = {each.option: each for each in questions if each.size not in implied}
    first, *others = needed.values()
    if not others:
        fix = f"{first.how}\n  {first.option}"
        return InputError(first.why, first.file, first.line, fix)
    lines = []
    for number, each in enumerate(needed.values(), 1):
        why = InputError(each.why, each.file, each.line).headline
        lines += [f"{number}. {why}. {each.how}", f"     {each.option}"]
    why = f"the data leave {len(needed)} things open that could change the result"
    return InputError(why, first.file, fix="\n".join(lines))
