"""Converts a table's Bayes factors, probabilities or evidences to log evidences."""

import numpy as np

from bfcheck.arrays import Bools, Floats
from bfcheck.records.simulation import Design
from bfcheck.tables.sheet import Sheet
from bfcheck.text import listed

_PROBABILITY = ("prob", "probability", "p", "post_prob", "posterior", "posterior_probability")
_MAX_LOG_BF = 1e300
"""An infinite log Bayes factor is clipped to this, so that differences are not NaN."""


def log_evidence(sheet: Sheet, design: Design) -> Floats:
    """Returns the log evidences, with a row for each simulation and a column for each model.

    Each row is known only up to an added constant. The row of a failed simulation holds NaN.
    """
    names, offsets = design.models, np.array(design.offsets or 0.0)
    is_pair = len(names) == 2

    def columns(stems: tuple[str, ...], models: list[str], *, bare: bool = False) -> Floats | None:
        """Returns each model's column `<stem>_<model>`, or None if any model lacks one.

        With `bare`, a column named just `<stem>` counts too.
        """
        found = [
            sheet.find(*(f"{stem}_{name}" for stem in stems), *(stems if bare else ()))
            for name in models
        ]
        if None in found or len(set(found)) < len(found):
            return None
        return np.column_stack([sheet.numbers(column) for column in found if column is not None])

    def from_log_bf(log_bf: Floats) -> Floats:
        evidence = np.pad(log_bf.clip(-_MAX_LOG_BF, _MAX_LOG_BF), ((0, 0), (1, 0))) - offsets
        return evidence - evidence.max(axis=1, keepdims=True)

    if (values := columns(("log_bf", "ln_bf", "log_bf10"), names[1:], bare=is_pair)) is not None:
        return from_log_bf(values)
    if (values := columns(("log_evidence", "logml"), names)) is not None:
        _refuse(sheet, np.isinf(values.max(axis=1)), "these log evidences give no probabilities")
        return values - offsets
    if is_pair and (values := columns(("log_bf01",), names[1:], bare=True)) is not None:
        return from_log_bf(-values)
    for stems, sign in ((("bf", "bf10"), 1), (("bf01",), -1)):
        if (values := columns(stems, names[1:], bare=is_pair)) is not None:
            _refuse(
                sheet,
                values.min(axis=1) < 0,
                "a Bayes factor is negative; call a column of logs `log_bf`",
            )
            with np.errstate(divide="ignore"):
                return from_log_bf(sign * np.log(values))
    values = columns(_PROBABILITY, names)
    if values is None and (rest := columns(_PROBABILITY, names[1:], bare=is_pair)) is not None:
        values = np.column_stack([1 - rest.sum(axis=1), rest])
    if values is not None:
        return _log_probabilities(sheet, values) - np.log(design.priors)
    wanted = "`log_bf` or `prob`" if is_pair else listed([f"`log_bf_{name}`" for name in names[1:]])
    raise sheet.error(
        None,
        "no column of results was found among "
        f"{listed([each for each in sheet.header if each], 8)}",
        f"Add {wanted}.",
    )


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
