"""Reads a source of data in whichever format it has: a table, or named variables."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bfcheck.base import limits
from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError
from bfcheck.base.text import decoded, listed
from bfcheck.inputs.data.cells import ColumnReader
from bfcheck.inputs.data.coding import Coder
from bfcheck.inputs.data.doubts import doubts_about_variables
from bfcheck.inputs.data.intake import Intake
from bfcheck.inputs.data.questions import answer_for
from bfcheck.inputs.data.r_dump import parse_dump
from bfcheck.inputs.data.roles import coded_together, role_of
from bfcheck.inputs.data.table import USE_JSON, TableReader, likeness_to_header
from bfcheck.inputs.files import WRITE_JSON, as_data, read_bytes
from bfcheck.inputs.sheets.finding import Wanted
from bfcheck.inputs.sheets.reading import is_binary, read_sheet
from bfcheck.inputs.sheets.sheet import Sheet, StoredColumn
from bfcheck.inputs.sheets.spelling import as_cells

_START_BYTES = 100_000
_COMMENTS = re.compile(r"(?m)^[ \t]*#.*")
_ASSIGNMENT = re.compile(r"""\s*(["'`]?[\w.]+["'`]?\s*(<-|=)|(list|structure)\()""")
_TABLES = (".csv", ".tsv", ".tab")


def read_data(path: Path, intake: Intake) -> None:
    """Fills the intake. A table is read by the programs' declarations."""
    content, suffix = read_bytes(path, limits.DATA_BYTES), path.suffix.lower()
    start = _COMMENTS.sub("", decoded(content[:_START_BYTES])).lstrip()
    is_table = is_binary(content) or (suffix in _TABLES and not start.startswith("{"))
    if not is_table and (suffix == ".json" or start.startswith(("{", "["))):
        read_variables(_parse_json(decoded(content), intake.file), intake)
        intake.questions += doubts_about_variables(intake)
    elif not is_table and _ASSIGNMENT.match(start) and not start.startswith("sep="):
        _read_dump(decoded(content), intake)
    else:
        _read_table(content, intake)


def _read_dump(text: str, intake: Intake) -> None:
    dump = parse_dump(text, intake.file, intake.usages.declared)
    if dump.is_data_frame:
        TableReader(_as_sheet(dump.values, dump.levels, intake.file), intake).read()
    else:
        read_variables(dump.values, intake, dump.levels)
        intake.questions += doubts_about_variables(intake)


def _as_sheet(values: Mapping[str, Any], levels: Mapping[str, Sequence[str]], file: str) -> Sheet:
    columns = [
        StoredColumn(name, as_cells(each), {x: x for x in levels.get(name, ())})
        for name, each in values.items()
    ]
    return Sheet.of_columns(file, columns)


def _read_table(content: bytes, intake: Intake) -> None:
    declared = intake.usages.declared
    wanted = Wanted(partial(likeness_to_header, declared), intake.answers.sheet, is_data=True)
    if not (sheet := read_sheet(content, intake.file, wanted)):
        why = "no row names a column"
        if names := listed([f"`{name}`" for name, each in declared.items() if each.dims], 10):
            why += f" that the programs declare, such as {names}"
        fix = f"Start the table with a row of those names. {USE_JSON}"
        raise InputError(why, intake.file, fix=fix)
    TableReader(sheet, intake).read()


def _parse_json(text: str, file: str) -> Data:
    def without_repeats(pairs: list[tuple[str, Any]]) -> Data:
        found: Data = {}
        for name, value in pairs:
            if name in found:
                raise InputError(f"`{name}` is given twice", file, fix="Keep one of them.")
            found[name] = value
        return found

    fix = f'Stan JSON looks like {{"N": 2, "y": [0.5, 1.5]}}. In R, write it with\n{WRITE_JSON}'
    if text.count(",") >= limits.VALUES:
        why = f"the data are past the limit of {limits.VALUES:,} values"
        raise InputError(why, file, fix="Keep only the variables that the programs declare.")
    try:
        content = json.loads(text, object_pairs_hook=without_repeats)
        if not isinstance(content, dict):
            raise InputError("should hold one object of named variables", file, fix=fix)
        return as_data(content)
    except json.JSONDecodeError as error:
        why = f"this is not valid JSON: {error.msg}"
        raise InputError(why, file, error.lineno, fix) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not Stan JSON: {error}", file, fix=fix) from None


def read_variables(
    values: Mapping[str, Any], intake: Intake, levels: Mapping[str, Sequence[str]] | None = None
) -> None:
    """Their labels are coded as a table's are. `levels` are those of each factor."""
    levels, usages, data = levels or {}, intake.usages, as_data(values)
    for name, value in data.items():
        intake.give(name, value)
    vectors = [x for x, each in usages.declared.items() if len(each.dims) == 1 and x in data]
    for names in coded_together(vectors, usages):
        has_labels = any(
            name in levels or _is_text(data[name]) or answer_for(intake.answers.levels, name)
            for name in names
        )
        if has_labels and all(_is_text(data[x]) or _is_vector(data[x]) for x in names):
            role, columns = role_of(names, usages, vectors), {}
            for name in names:
                sheet = _as_sheet({name: values[name]}, levels, intake.file)
                columns[name] = ColumnReader(sheet, 0, name, intake.answers).read(role)
            Coder(columns, role, intake).code()


def _is_text(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, str) for x in value)


def _is_vector(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1 and bool(value.size)
