"""Converts a table's Bayes factors, probabilities or evidences to log evidences."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from bfcheck.arrays import Bools, Floats
from bfcheck.errors import InputError
from bfcheck.records.simulation import Design
from bfcheck.tables.sheet import MISSING, NOT_UNICODE, Sheet
from bfcheck.text import UNREADABLE, listed

_MAX_LOG_BF = 1e300
"""An infinite log Bayes factor is clipped to this, so that differences are not NaN."""


class _Kind(NamedTuple):
    """A kind of result, whose columns are named `<stem>_<model>`, or `<stem>` for two models."""

    meaning: Literal[
        "natural log Bayes factor", "Bayes factor", "log evidence", "posterior probability"
    ]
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
_PROBABILITY = ("prob", "probability", "post_prob", "posterior", "posterior_probability", "p")
_KINDS = (
    _Kind("natural log Bayes factor", _stems(_LOGS, "", "10")),
    _Kind("log evidence", ("log_evidence", "logml"), has_reference=True),
    _Kind("natural log Bayes factor", _stems(_LOGS, "01"), sign=-1),
    _Kind("Bayes factor", _stems(("",), "", "10")),
    _Kind("Bayes factor", _stems(("",), "01"), sign=-1),
    _Kind("posterior probability", _PROBABILITY, has_reference=True),
    _Kind("posterior probability", _PROBABILITY),
)
"""In order of preference."""


def log_evidence(sheet: Sheet, design: Design) -> tuple[Floats, str]:
    """Returns the log evidences as [simulation, model], and a sentence on where they came from.

    Each row is known only up to an added constant. The row of a failed simulation holds NaN.
    """
    first = None
    for kind, columns in _present(sheet, design.models):
        first = first or (kind, columns)
        # The table that `simulate` writes has an empty `log_bf`, and results may be beside it.
        if any(row[at].casefold() not in MISSING for row in sheet.rows for at in columns):
            break
    else:
        if not first:
            raise _no_results(sheet, design.models)
        kind, columns = first
    values = np.column_stack([sheet.numbers(at) for at in columns])
    names = listed([f"`{sheet.header[at]}`" for at in columns])
    return _converted(
        sheet, design, kind, values
    ), f"The column{'s' * bool(columns[1:])} {names} {_reading(kind, design.models)}."


def _present(sheet: Sheet, models: list[str]) -> Iterator[tuple[_Kind, list[int]]]:
    for kind in _KINDS:
        # A bare `p` is likelier a p-value.
        bare = [each for each in kind.stems if each != "p"] * (
            len(models) == 2 and not kind.has_reference
        )
        wanted = models if kind.has_reference else models[1:]
        found = [sheet.find(*(f"{stem}_{name}" for stem in kind.stems), *bare) for name in wanted]
        if len(columns := [at for at in dict.fromkeys(found) if at is not None]) == len(wanted):
            yield kind, columns


def _reading(kind: _Kind, models: list[str]) -> str:
    others = listed(models if kind.has_reference else models[1:])
    whose = others
    if "Bayes factor" in kind.meaning:
        whose = " over ".join([others, models[0]][:: kind.sign])
    verb = "were" if kind.has_reference or models[2:] else "was"
    return f"{verb} read as the {kind.meaning} of {whose}"


def _converted(sheet: Sheet, design: Design, kind: _Kind, values: Floats) -> Floats:
    offsets = np.array(design.offsets or 0.0)
    if kind.meaning == "log evidence":
        _refuse(sheet, np.isinf(values.max(axis=1)), "these log evidences give no probabilities")
        return values - offsets
    if kind.meaning == "posterior probability":
        if not kind.has_reference:
            values = np.column_stack([1 - values.sum(axis=1), values])
        return _log_probabilities(sheet, values) - np.log(design.priors)
    if kind.meaning == "Bayes factor":
        why = "a Bayes factor is negative; call a column of logs `log_bf`"
        _refuse(sheet, values.min(axis=1) < 0, why)
        with np.errstate(divide="ignore"):
            values = np.log(values)
    log_bf = kind.sign * values.clip(-_MAX_LOG_BF, _MAX_LOG_BF)
    evidence = np.pad(log_bf, ((0, 0), (1, 0))) - offsets
    return evidence - evidence.max(axis=1, keepdims=True)


def _no_results(sheet: Sheet, models: list[str]) -> InputError:
    for name in sheet.header:
        if UNREADABLE in name or "bf?" in name.casefold():
            fix = "Save the table as “CSV UTF-8”, or call the column `BF10` or `BF01`."
            return sheet.error(None, f"the column `{name}` {NOT_UNICODE}", fix)
    fix = "Add `log_bf` or `prob`."
    if models[2:]:
        fix = f"Add {listed([f'`log_bf_{name}`' for name in models[1:]])}."
    elif any(name.casefold() == "p" for name in sheet.header):
        fix += f" `p` may be a p-value. If it is the probability of {models[1]}, call it `prob`."
    present = listed([each for each in sheet.header if each], 8)
    return sheet.error(None, f"no column of results was found among {present}", fix)


def _log_probabilities(sheet: Sheet, values: Floats) -> Floats:
    """Returns the logs of posterior probabilities, allowing for any that were rounded to 0."""
    is_wrong = ((values < -1e-9) | (values > 1 + 1e-9)).any(axis=1) | (
        np.abs(values.sum(axis=1) - 1) > 0.02
    )
    _refuse(sheet, is_wrong, "these are not probabilities between 0 and 1 with a sum of 1")
    # A printed 0 means less than half the last digit, not that the model is impossible.
    known = values[~np.isnan(values)]
    exact = (at for at in range(2, 15) if np.allclose(known, known.round(at), rtol=0, atol=1e-15))
    digits = next(exact, 15)
    floor = 0.25 * 10.0**-digits
    # Many such rows would add up to an overlap between the models that is not there.
    if np.sum(known < floor) * floor > 0.5:
        why = f"too many probabilities are rounded to 0 or 1 at {digits} decimals"
        raise sheet.error(None, why, "Save more digits, or give `log_bf`.")
    return np.log(np.maximum(values, floor))


def _refuse(sheet: Sheet, is_wrong: Bools, why: str) -> None:
    """Raises an error at the first row that is marked as wrong, if there is one."""
    if is_wrong.any():
        raise sheet.error(
            int(is_wrong.argmax()), why, "Correct the row, or write `NA` for a failed simulation."
        )
