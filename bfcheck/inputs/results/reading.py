"""Reads a user's table of true models and Bayes factors, for `bfcheck check`."""

import math
import re
from collections import Counter
from pathlib import Path

import numpy as np

from bfcheck.base import limits
from bfcheck.base.arrays import Floats, Ints
from bfcheck.base.errors import InputError, suggest
from bfcheck.base.text import decoded, listed
from bfcheck.inputs.files import read_bytes, read_start
from bfcheck.inputs.results.columns import Direction, ask_direction, order_by_columns, read_results
from bfcheck.inputs.schema import ROUNDING
from bfcheck.inputs.sheets.finding import Wanted
from bfcheck.inputs.sheets.reading import read_sheet
from bfcheck.inputs.sheets.sheet import Sheet, plain_name
from bfcheck.inputs.sheets.spelling import ABSENT, is_default_order, is_missing
from bfcheck.records.simulation import Design
from bfcheck.records.study import Study

EXPORTED_TABLE = "simulations.csv"
_TRUE_MODEL = "true_model"
_SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
_NULLS = {"null", "h0"}
_LOGICAL = {"false": "0", "true": "1"}


def read_study(
    path: Path,
    models: list[str] | None,
    priors: list[float] | None,
    exported: Path | None,
    *,
    sheet_name: str | None = None,
    direction: Direction | None = None,
) -> tuple[Study, list[str]]:
    """Returns the simulations in a table, and notes on what was assumed in reading it.

    The models and their prior probabilities come from `models` and `priors` if those are given.
    Otherwise they come from the columns that `bfcheck simulate` writes, in the file `exported`, in
    the table itself, or in a `simulations.csv` beside it. Failing that, the models are inferred
    from the table and get equal priors.
    """
    sheet, notes = _read_results(path, sheet_name), []
    source = sheet
    beside = path.with_name(EXPORTED_TABLE)
    if exported or (
        sheet.find("model_1") is None
        and beside.is_file()
        and "model_1" in decoded(read_start(beside, limits.DATA_BYTES, 10_000))
    ):
        source = _read_results(exported or beside, None)
        notes.append(
            f"The models, their priors and any acceptance rates are those of {source.file}."
        )
    recorded = _numbered_texts(source, "model")
    column = sheet.find(_TRUE_MODEL)
    assert column is not None
    labels = _true_labels(sheet, column, models or recorded)
    if models and recorded and models != recorded:
        why = f"the models here are {listed(recorded)}, in that order"
        raise source.error(None, why, "Leave `--models` out.")
    names = models or recorded or _infer_models(sheet, column, labels, notes)
    if len(set(names)) < max(2, len(names)):
        why = "a Bayes factor needs two or more models, each named once"
        raise sheet.error(None, why, "Check `--models`.")
    design = _read_design(source, names, priors)
    results = read_results(sheet, design, direction)
    evidence = results.log_evidence
    notes.append(results.note)
    true_model = _true_model_indices(sheet, labels, names, evidence)
    if results.undirected and _favours_the_wrong_model(true_model, evidence):
        raise ask_direction(sheet, results.undirected, names, "mostly favours the wrong model")
    # A row with no model is padding, unless it has `NA`, which bfcheck writes for a failure.
    has_failed = np.array([label.upper() in ("NA", ABSENT) for label in labels], dtype=bool)
    is_simulation = (true_model >= 0) | has_failed
    if not is_simulation.any():
        raise sheet.error(None, "the table has no rows", "Add one for each simulation.")
    tried, kept = (_numbered_columns(source, name, len(names)) for name in ("tried", "kept"))
    failed = np.flatnonzero(np.isnan(evidence[is_simulation]).any(axis=1))
    study = Study(
        design=design,
        true_model=true_model[is_simulation],
        log_evidence=evidence[is_simulation],
        tried=None if tried is None else np.nansum(tried, axis=0).astype(int),
        kept=None if kept is None else np.nansum(kept, axis=0).astype(int),
        failures={"the table has no result": (failed.size, int(failed[0]))} if failed.size else {},
    )
    return study, notes


def _read_results(path: Path, sheet_name: str | None) -> Sheet:
    """Takes the first row that has `true_model` as the header."""

    def has_key(row: list[str]) -> int:
        return len(row) > 1 and plain_name(_TRUE_MODEL) in map(plain_name, row)

    content = read_bytes(path, limits.DATA_BYTES)
    if not (sheet := read_sheet(content, str(path), Wanted(has_key, sheet_name))):
        why = f"no header row with `{_TRUE_MODEL}` and a result was found"
        raise InputError(why, str(path), fix=f"Give it the columns `{_TRUE_MODEL}` and `log_bf`.")
    return sheet


def _true_labels(sheet: Sheet, column: int, models: list[str]) -> list[str]:
    """SPSS and Stata store a factor of models as numbers, with the names as their labels."""
    names = sheet.levels.get(column, {})
    known = _NULLS | {each.casefold() for each in models}
    says_which = any(_normalise_label(each).casefold() in known for each in names.values())
    if names.keys() == {"0", "1"} and not says_which:
        names = {}
    return [_normalise_label(names.get(text, text)) for text in sheet.texts(column)]


def _favours_the_wrong_model(true_model: Ints, evidence: Floats) -> bool:
    """Whether the second model's results are clearly lower where it is true, by a rank-sum test."""
    log_bf = evidence[:, 1] - evidence[:, 0]
    first, second = (np.sort(log_bf[(true_model == at) & ~np.isnan(log_bf)]) for at in range(2))
    above = np.searchsorted(first, second).sum()
    below = (first.size - np.searchsorted(first, second, "right")).sum()
    spread = math.sqrt(first.size * second.size * (first.size + second.size + 1) / 3)
    return bool(below - above > 2 * spread)


def _normalise_label(text: str) -> str:
    """Returns a label in a standard spelling: `1.0` and `TRUE` become `1`, and `H₁` `H1`.

    pandas writes 1 as `1.0` in any column that has a missing value.
    """
    text = text.translate(_SUBSCRIPTS)
    whole = re.fullmatch(r"\+?0*(\d+)(?:[.,]0*)?", text)
    return whole[1] if whole else _LOGICAL.get(text.casefold(), text)


def _numbered_texts(sheet: Sheet, stem: str) -> list[str]:
    """Returns the first row's text in the columns `stem_1`, `stem_2` and so on."""
    names: list[str] = []
    while sheet.rows and (column := sheet.find(f"{stem}_{len(names) + 1}")) is not None:
        names.append(sheet.texts(column)[0])
    return names


def _numbered_columns(sheet: Sheet, stem: str, count: int) -> Floats | None:
    """Returns the columns `stem_1` to `stem_<count>` as a matrix, or None if any is missing."""
    found = (sheet.find(f"{stem}_{at + 1}") for at in range(count))
    columns = [each for each in found if each is not None]
    if len(columns) < count:
        return None
    return np.column_stack([sheet.numbers(column) for column in columns])


def _infer_models(sheet: Sheet, column: int, labels: list[str], notes: list[str]) -> list[str]:
    """Returns the models' names in order, with the Bayes factor's denominator first.

    A wrong order would invert the Bayes factor, so this raises an error rather than guess.
    """
    spellings: dict[str, str] = {}
    for label, _ in Counter(labels).most_common():
        if not is_missing(label):
            spellings.setdefault(label.casefold(), label)
    found = sorted(spellings.values())
    if set(found) <= {"0", "1"}:
        return ["0", "1"]
    # Names such as `M1` and `M2` share one stem.
    numbered = {name: re.fullmatch(r"(\D*)(\d{1,9})", name.casefold()) for name in found}
    stems = {match[1] if match else name for name, match in numbered.items()}
    if 1 < len(found) <= limits.MODELS and len(stems) == 1:
        found.sort(key=lambda name: int(re.sub(r"\D", "", name)))
    elif len(found) == 2 and len(spellings.keys() & _NULLS) == 1:
        found.sort(key=lambda name: name.casefold() not in _NULLS)
    elif ordered := order_by_columns(sheet, found) or _declared_order(sheet, column, found):
        found = ordered
    else:
        rare = min(found, key=labels.count)
        raise sheet.error(
            labels.index(rare) if len(found) > 2 else None,
            f"`true_model` holds {listed([f'`{name}`' for name in found])}, and nothing says "
            "which is the Bayes factor's denominator",
            f"Name the models in order, the denominator first: `--models {','.join(found[:2])}`. "
            "Remove any row of totals or notes.",
        )
    notes.append(f"The models were taken in the order {listed(found)}. `--models` sets another.")
    return found


def _declared_order(sheet: Sheet, column: int, found: list[str]) -> list[str] | None:
    """Returns the order of a factor's levels, unless that is merely the alphabet's."""
    levels = sheet.levels.get(column, {}).values()
    order = [each for each in map(_normalise_label, levels) if each in found]
    return order if len(order) == len(found) and not is_default_order(order) else None


def _true_model_indices(
    sheet: Sheet, labels: list[str], names: list[str], evidence: Floats
) -> Ints:
    """Returns the index of each row's true model, or -1 for a row that names none."""
    position = {name.casefold(): at for at, name in enumerate(names)}
    position |= {_normalise_label(name): at for at, name in enumerate(names)}
    if not any(label.casefold() in position or label in position for label in set(labels)):
        position = {str(at): at for at in range(len(names))}
    indices = np.full(len(labels), -1)
    for row, label in enumerate(labels):
        if (index := position.get(label, position.get(label.casefold()))) is not None:
            indices[row] = index
        elif not is_missing(label):
            why = f"`{label}` is not one of the models {listed(names)}"
            raise sheet.error(row, why, suggest(label, names) or "Correct it, or remove the row.")
        elif not np.isnan(evidence[row]).any():
            why = "this row has a result but no true model"
            raise sheet.error(row, why, "Add it, or remove the row.")
    return indices


def _read_design(sheet: Sheet, names: list[str], priors: list[float] | None) -> Design:
    """Returns the design, with the priors that were given, else those recorded, else equal ones."""

    def recorded(stem: str) -> list[float] | None:
        values = _numbered_columns(sheet, stem, len(names))
        return None if values is None or not len(values) else values[0].tolist()

    shares = priors or recorded("prior") or [1 / len(names)] * len(names)
    if len(shares) != len(names) or not min(shares) > 0 or not abs(sum(shares) - 1) <= ROUNDING:
        why = f"the priors {listed(shares)} are not {len(names)} positive numbers with a sum of 1"
        raise sheet.error(None, why, f"Give one for each of {listed(names)}, as `--prior 0.3,0.7`.")
    normalised = [share / sum(shares) for share in shares]
    return Design(
        models=names,
        priors=normalised,
        offsets=recorded("offset"),
        offset_errors=recorded("offset_error"),
    )
