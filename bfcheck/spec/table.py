"""A table of true models and Bayes factors, as a study."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from bfcheck import limits
from bfcheck.arrays import Floats, Ints
from bfcheck.errors import suggest
from bfcheck.records.simulation import Design
from bfcheck.records.study import Study
from bfcheck.spec.schema import ROUNDING
from bfcheck.spec.sheet import MISSING, Sheet, read_sheet
from bfcheck.spec.table_results import log_evidence
from bfcheck.text import listed

EXPORTED_TABLE = "simulations.csv"
_TRUE_MODEL = "true_model"
_LOGICAL = {"false": "0", "true": "1"}


def read_study(
    path: Path, models: list[str] | None, priors: list[float] | None, exported: Path | None
) -> tuple[Study, list[str]]:
    """The design comes from the options, or the columns that `bfcheck simulate` wrote."""
    sheet, notes = read_sheet(path, _TRUE_MODEL), []
    source = sheet
    beside = path.with_name(EXPORTED_TABLE)
    if exported or (
        sheet.find("model_1") is None
        and beside.is_file()
        and b"model_1" in beside.read_bytes()[:10_000]
    ):
        source = read_sheet(exported or beside, _TRUE_MODEL)
        notes.append(
            f"The models, their priors and any acceptance rates are those of {source.file}."
        )
    labels = [_label(text) for text in sheet.texts(_column(sheet, _TRUE_MODEL))]
    recorded = _numbered_texts(source, "model")
    if models and recorded and models != recorded:
        raise source.error(
            None, f"the models here are {listed(recorded)}, in that order", "Leave `--models` out."
        )
    names = models or recorded or _infer_models(sheet, labels, notes)
    if len(set(names)) < max(2, len(names)):
        raise sheet.error(
            None, "a Bayes factor needs two or more models, each named once", "Check `--models`."
        )
    design = _design(source, names, priors)
    evidence = log_evidence(sheet, design)
    true_model = _indices(sheet, labels, names, evidence)
    # A row with neither a model nor a result is padding, unless bfcheck itself numbered it.
    is_simulation = (true_model >= 0) | np.array(
        [label.casefold() == "na" for label in labels], dtype=bool
    )
    if not is_simulation.any():
        raise sheet.error(None, "the table has no rows", "Add one for each simulation.")
    tried, kept = (_numbered(source, name, len(names)) for name in ("tried", "kept"))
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


def _column(sheet: Sheet, name: str) -> int:
    column = sheet.find(name)
    assert column is not None
    return column


def _label(text: str) -> str:
    """pandas writes 1 as `1.0` once a column has a gap."""
    whole = re.fullmatch(r"\+?0*(\d+)(?:[.,]0*)?", text)
    return whole[1] if whole else _LOGICAL.get(text.casefold(), text)


def _numbered_texts(sheet: Sheet, stem: str) -> list[str]:
    names: list[str] = []
    while sheet.rows and (column := sheet.find(f"{stem}_{len(names) + 1}")) is not None:
        names.append(sheet.texts(column)[0])
    return names


def _numbered(sheet: Sheet, stem: str, count: int) -> Floats | None:
    columns = [
        column for at in range(count) if (column := sheet.find(f"{stem}_{at + 1}")) is not None
    ]
    return (
        np.column_stack([sheet.numbers(column) for column in columns])
        if len(columns) == count
        else None
    )


def _infer_models(sheet: Sheet, labels: list[str], notes: list[str]) -> list[str]:
    """Only where their order, and so the direction of the Bayes factor, is beyond doubt."""
    spellings: dict[str, str] = {}
    for label, _ in Counter(labels).most_common():
        if label.casefold() not in MISSING:
            spellings.setdefault(label.casefold(), label)
    found = sorted(spellings.values())
    if set(found) <= {"0", "1"}:
        return ["0", "1"]
    numbered = {name: re.fullmatch(r"(\D*)(\d{1,9})", name.casefold()) for name in found}
    if len(found) <= limits.MODELS and len(
        {match[1] if match else name for name, match in numbered.items()}
    ) == 1 < len(found):
        found.sort(key=lambda name: int(re.sub(r"\D", "", name)))
    elif len(found) == 2 and "null" in spellings:
        found.sort(key=lambda name: name.casefold() != "null")
    elif ordered := [
        name
        for each in sheet.header
        for name in found
        if re.fullmatch(rf"(?i)[a-z_. ]+[_. ]{re.escape(name)}", each)
    ]:
        # Columns such as `prob_poisson` say which model each number belongs to.
        found.sort(key=lambda name: ordered.index(name) if name in ordered else -1)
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


def _indices(sheet: Sheet, labels: list[str], names: list[str], evidence: Floats) -> Ints:
    position = {name.casefold(): at for at, name in enumerate(names)} | {
        _label(name): at for at, name in enumerate(names)
    }
    if not any(label.casefold() in position or label in position for label in set(labels)):
        position = {str(at): at for at in range(len(names))}
    indices = np.full(len(labels), -1)
    for row, label in enumerate(labels):
        if (index := position.get(label, position.get(label.casefold()))) is not None:
            indices[row] = index
        elif label.casefold() not in MISSING:
            raise sheet.error(
                row,
                f"`{label}` is not one of the models {listed(names)}",
                suggest(label, names) or "Correct it, or remove the row.",
            )
        elif not np.isnan(evidence[row]).any():
            raise sheet.error(
                row, "this row has a result but no true model", "Add it, or remove the row."
            )
    return indices


def _design(sheet: Sheet, names: list[str], priors: list[float] | None) -> Design:
    def recorded(stem: str) -> list[float] | None:
        values = _numbered(sheet, stem, len(names))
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
