"""What a data file leaves open, whether that could change a result, and the message that asks."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, nullcontext, suppress
from typing import NamedTuple, TypeVar

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError, InputError
from bfcheck.base.text import as_option, loose_name
from bfcheck.models.groups.enlarging import Enlarging
from bfcheck.models.groups.relabelling import Relabelling
from bfcheck.models.stan import StanModel
from bfcheck.parallel.heartbeat import announce
from bfcheck.parallel.sandbox import Packed, Sandboxes
from bfcheck.records.options import Answers

T = TypeVar("T")
Change = Relabelling | Enlarging
"""A change of coding. Its `is_harmless` raises `FitError` if there is no density to compare."""
_SECONDS = 300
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
        real, labels = answer_for(answers.real, name) or (), answer_for(answers.levels, name) or ()
        uncoded = (each.rpartition(":")[0] for each in labels if ":" in each)
        self._meanings = set(map(_meaning, [*real, *labels, *uncoded]))

    def __contains__(self, cell: str) -> bool:
        return _meaning(cell) in self._meanings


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


def still_open(
    questions: Sequence[Question], uses: Sequence[tuple[StanModel, Data]]
) -> list[Question]:
    """`uses` holds each model with all its data."""
    trials = [
        (at, (model, data, question.unless))
        for at, question in enumerate(questions)
        for model, data in uses
        if question.unless and question.unless.columns.are_in(data)
    ]
    outcomes = _in_another_process([trial for _, trial in trials]) if trials else []
    found = {at: each for at, each in enumerate(questions) if not each.unless}
    for (at, _), outcome in zip(trials, outcomes, strict=True):
        if isinstance(outcome, InputError):
            raise outcome
        if isinstance(outcome, FitError):
            why = f"{questions[at].why}. That could not be measured, as {outcome}"
            found.setdefault(at, questions[at]._replace(why=why))
        elif not outcome:
            found[at] = questions[at]
    return [found[at] for at in sorted(found)]


def _in_another_process(trials: Sequence[tuple[StanModel, Data, Change]]) -> list[object]:
    """A Stan program may print, hang or crash."""
    with closing(Sandboxes()) as sandboxes:
        return sandboxes.run(Packed.of((nullcontext,)), Packed.of(()), _measure, trials)


def _measure(session: None, trial: tuple[StanModel, Data, Change]) -> bool:
    announce("measuring whether the coding of groups matters", _SECONDS)
    model, data, change = trial
    model.check()
    is_read = change.columns.codes.keys() & set(model.data_names)
    return not is_read or change.is_harmless(model, data)
