"""Converts a table's Bayes factors, probabilities or evidences to log evidences."""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from bfcheck.base.arrays import Bools, Floats
from bfcheck.base.errors import InputError
from bfcheck.base.text import listed, quoted
from bfcheck.inputs.sheets.sheet import LOST_SUBSCRIPTS, Sheet, plain_name
from bfcheck.inputs.sheets.spelling import is_missing, listed_names
from bfcheck.records.simulation import Design

_MAX_LOG_BF = 1e300
"""An infinite log Bayes factor is clipped to this, so that differences are not NaN."""


class _Quantity(StrEnum):
    LOG_BF = "natural log Bayes factor"
    BF = "Bayes factor"
    LOG_EVIDENCE = "log evidence"
    PROBABILITY = "posterior probability"


class _ResultKind(NamedTuple):
    """A kind of result, whose columns are named `<stem>_<model>`, or `<stem>` for two models."""

    quantity: _Quantity
    stems: tuple[str, ...]
    has_reference: bool = False
    """Whether the first model has a column too."""
    sign: int = 1
    """−1 for the Bayes factor of the first model over the others."""


def _stems(prefixes: tuple[str, ...], *endings: str) -> tuple[str, ...]:
    names = ("bf", "bayes_factor")
    return tuple(
        prefix + name + ending for name in names for ending in endings for prefix in prefixes
    )


_LOGS = ("log_", "ln_", "log_e_")
_PROBABILITY = ("prob", "probability", "post_prob", "posterior", "posterior_probability")
_KINDS = (
    _ResultKind(_Quantity.LOG_BF, _stems(_LOGS, "", "10")),
    _ResultKind(_Quantity.LOG_EVIDENCE, ("log_evidence", "logml"), has_reference=True),
    _ResultKind(_Quantity.LOG_BF, _stems(_LOGS, "01"), sign=-1),
    _ResultKind(_Quantity.BF, _stems(("",), "", "10")),
    _ResultKind(_Quantity.BF, _stems(("",), "01"), sign=-1),
    _ResultKind(_Quantity.PROBABILITY, _PROBABILITY, has_reference=True),
    _ResultKind(_Quantity.PROBABILITY, _PROBABILITY),
    _ResultKind(_Quantity.PROBABILITY, ("p",), has_reference=True),
    _ResultKind(_Quantity.PROBABILITY, ("p",)),
)
"""In order of preference."""
_UNDIRECTED = set(map(plain_name, (*_stems((*_LOGS, ""), ""), *_PROBABILITY)))
Direction = Literal["10", "01"]


class Results(NamedTuple):
    log_evidence: Floats
    """As [simulation, model], up to a constant in each row. A failed simulation's row is NaN."""
    note: str
    undirected: str | None
    """The column's name, if that does not say which model it is about."""


def read_results(sheet: Sheet, design: Design, direction: Direction | None) -> Results:
    present = _present(sheet, design.models)
    if not (first := next(present, None)):
        raise _no_results(sheet, design.models)
    # The table that `simulate` writes has an empty `log_bf`, and results may be beside it.
    filled = (each for each in chain([first], present) if _is_filled(sheet, each[1][-1]))
    kind, columns = next(filled, first)
    title = sheet.header[columns[0]]
    is_open = plain_name(title) in _UNDIRECTED
    if direction and not is_open and (direction == "01") != (kind.sign == -1):
        why = f"the name of the column {quoted(title)} already says which way round it is"
        raise sheet.error(None, why, "Leave `--direction` out, or rename the column.")
    if is_open and not direction and "bayesfactor" in plain_name(title) and title != "bayes_factor":
        raise ask_direction(sheet, title, design.models, "is that of the null model in SPSS")
    if direction == "01":
        kind = kind._replace(sign=-1)
    values = np.column_stack([sheet.numbers(at) for at in columns])
    names = listed_names(sheet.header[at] for at in columns)
    noun = "columns" if len(columns) > 1 else "column"
    note = f"The {noun} {names} {_reading(kind, design.models)}."
    # `log_bf` is the column that `simulate` writes, so an inverse there is a fault to be found.
    undirected = title if is_open and not direction and title != "log_bf" else None
    return Results(_converted(sheet, design, kind, values), note, undirected)


def ask_direction(sheet: Sheet, title: str, models: list[str], reason: str) -> InputError:
    first, second = models[:2]
    why = f"the column {quoted(title)} {reason}, and its name does not say which way round it is"
    fix = (
        f"If large values favour model {second}, add `--direction 10`. If they favour model "
        f"{first}, add `--direction 01`. A column named `bf10` or `bf01` needs neither."
    )
    return sheet.error(None, why, fix)


def order_by_columns(sheet: Sheet, models: list[str]) -> list[str] | None:
    """Returns the models in the order that columns such as `prob_poisson` imply, if they do.

    A model without a column comes first. A column such as `BF10` leaves the order open.
    """
    if any(sheet.matching(*kind.stems) for kind in _KINDS if "p" not in kind.stems):
        return None
    stems = [stem for kind in _KINDS for stem in kind.stems]
    places = {name: sheet.matching(*(f"{stem}_{name}" for stem in stems)) for name in models}
    if not any(places.values()):
        return None
    return sorted(models, key=lambda name: min(places[name], default=-1))


def _is_filled(sheet: Sheet, column: int) -> bool:
    return not all(is_missing(row[column]) for row in sheet.rows)


def _present(sheet: Sheet, models: list[str]) -> Iterator[tuple[_ResultKind, list[int]]]:
    has_bayes_factors = any(re.search("(?i)bf|bayes", name) for name in sheet.header)
    for kind in _KINDS:
        # `p` is likelier a p-value, and so is `p_H1` beside a Bayes factor of some unknown name.
        is_p = "p" in kind.stems
        if is_p and has_bayes_factors and not kind.has_reference:
            continue
        bare = kind.stems if len(models) == 2 and not kind.has_reference and not is_p else ()
        wanted = models if kind.has_reference else models[1:]
        names = ([*(f"{stem}_{model}" for stem in kind.stems), *bare] for model in wanted)
        found = [_one_of(sheet, each) for each in names]
        if len(columns := [at for at in dict.fromkeys(found) if at is not None]) == len(wanted):
            yield kind, columns


def _one_of(sheet: Sheet, names: list[str]) -> int | None:
    """Returns the column with any of these names, and raises if several hold different results."""
    found = sheet.matching(*names)
    # Models called `A+B` and `A*B` are told apart only by the exact name.
    found = [at for at in found if sheet.header[at] in names] or found
    filled = [at for at in found if _is_filled(sheet, at)]
    if len({tuple(row[at] for row in sheet.rows) for at in filled}) > 1:
        rivals = [sheet.header[at] for at in filled]
        why = f"the columns {listed([f'`{each}`' for each in rivals])} would mean the same"
        if len(set(rivals)) == 1:
            why = f"there are {len(rivals)} columns named `{rivals[0]}`"
        raise sheet.error(None, why, "Keep one of them.")
    return next(iter(filled + found), None)


def _reading(kind: _ResultKind, models: list[str]) -> str:
    others = listed(models if kind.has_reference else models[1:])
    whose = others if kind.sign == 1 else models[0]
    if kind.quantity in (_Quantity.BF, _Quantity.LOG_BF):
        whose += f" over {models[0] if kind.sign == 1 else others}"
    verb = "were" if kind.has_reference or len(models) > 2 else "was"
    return f"{verb} read as the {kind.quantity} of {whose}"


def _converted(sheet: Sheet, design: Design, kind: _ResultKind, values: Floats) -> Floats:
    offsets = np.array(design.offsets or 0.0)
    if kind.quantity is _Quantity.LOG_EVIDENCE:
        _refuse(sheet, np.isinf(values.max(axis=1)), "these log evidences give no probabilities")
        return values - offsets
    if kind.quantity is _Quantity.PROBABILITY:
        if not kind.has_reference:
            values = np.column_stack([1 - values.sum(axis=1), values])[:, :: kind.sign]
        return _log_probabilities(sheet, values) - np.log(design.priors)
    if kind.quantity is _Quantity.BF:
        why = "a Bayes factor is negative; call a column of logs `log_bf`"
        _refuse(sheet, values.min(axis=1) < 0, why)
        with np.errstate(divide="ignore"):
            values = np.log(_unrounded(sheet, values, "Bayes factors are rounded to 0", 0))
    log_bf = kind.sign * values.clip(-_MAX_LOG_BF, _MAX_LOG_BF)
    evidence = np.pad(log_bf, ((0, 0), (1, 0))) - offsets
    return evidence - evidence.max(axis=1, keepdims=True)


def _no_results(sheet: Sheet, models: list[str]) -> InputError:
    for name in sheet.header:
        if LOST_SUBSCRIPTS.search(name):
            fix = "Save the table as “CSV UTF-8”, or call the column `BF10` or `BF01`."
            how = "has lost its subscripts"
            how += " in R's read.csv" if ".." in name else " in Excel's plain “CSV” (cp1252)"
            return sheet.error(None, f"the column `{name}` {how}", fix)
    fix = "Add `log_bf` or `prob`."
    if len(models) > 2:
        fix = f"Add {listed([f'`log_bf_{name}`' for name in models[1:]])}."
    elif any(name.casefold() == "p" for name in sheet.header):
        fix += f" `p` may be a p-value. If it is the probability of {models[1]}, call it `prob`."
    present = listed([each for each in sheet.header if each], 8)
    return sheet.error(None, f"no column of results was found among {present}", fix)


def _log_probabilities(sheet: Sheet, values: Floats) -> Floats:
    """Returns the logs of posterior probabilities, allowing for any that were rounded to 0."""
    is_wrong = ((values < -1e-9) | (values > 1 + 1e-9)).any(axis=1)
    is_wrong |= np.abs(values.sum(axis=1) - 1) > 0.02
    _refuse(sheet, is_wrong, "these are not probabilities between 0 and 1 with a sum of 1")
    return np.log(_unrounded(sheet, values, "probabilities are rounded to 0 or 1", 0.25e-15))


def _unrounded(sheet: Sheet, values: Floats, rounding: str, least: float) -> Floats:
    """A printed 0 means less than half the last digit, not that a model is impossible.

    If all digits were saved, it becomes `least`.
    """
    known = values[values < 1e3]
    exact = (
        at for at in range(2, 15) if np.allclose(known, known.round(at), rtol=1e-15, atol=1e-15)
    )
    digits = next(exact, 15)
    floor = 0.25 * 10.0**-digits if digits < 15 else least
    # Many such rows would add up to an overlap between the models that is not there.
    if np.sum(known < floor) * floor > 0.5:
        why = f"too many {rounding} at {digits} decimals"
        raise sheet.error(None, why, "Save more digits, or give `log_bf`.")
    return np.maximum(values, floor) if least else np.where(values == 0, floor, values)


def _refuse(sheet: Sheet, is_wrong: Bools, why: str) -> None:
    """Raises an error at the first row that is marked as wrong, if there is one."""
    if is_wrong.any():
        fix = "Correct the row, or write `NA` for a failed simulation."
        raise sheet.error(int(is_wrong.argmax()), why, fix)
