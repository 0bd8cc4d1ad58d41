"""Drops the questions about an order or a number of groups that no program is changed by."""

from collections.abc import Sequence
from contextlib import closing, nullcontext

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError, InputError
from bfcheck.inputs.data.questions import Question
from bfcheck.models.groups.coded import Change
from bfcheck.models.stan import StanModel
from bfcheck.parallel.heartbeat import announce
from bfcheck.parallel.sandbox import Packed, Sandboxes

_SECONDS = 300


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
