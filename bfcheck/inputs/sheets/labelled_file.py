"""Reads SPSS's and Stata's files, with their value labels and declared missing values."""

import io
import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from bfcheck.base import limits
from bfcheck.base.errors import InputError
from bfcheck.base.text import quoted
from bfcheck.inputs.sheets.finding import Wanted
from bfcheck.inputs.sheets.sheet import Sheet, StoredColumn, refuse_large_table
from bfcheck.inputs.sheets.spelling import as_cell, as_cells

SPSS_STARTS = (b"$FL2", b"$FL3")
# Places in the header of SPSS's files. pyreadstat does not report the weights.
_LAYOUT_CODE, _WEIGHT_INDEX = slice(64, 68), slice(76, 80)


def read_labelled_file(content: bytes, file: str, wanted: Wanted) -> Sheet | None:
    import pyreadstat

    is_spss = content.startswith(SPSS_STARTS)
    reader: Any = pyreadstat.read_sav if is_spss else pyreadstat.read_dta
    options = {"output_format": "dict", "disable_datetime_conversion": True}
    _, declared = reader(io.BytesIO(content), metadataonly=True, user_missing=True, **options)
    width = declared.number_columns
    refuse_large_table(file, declared.number_rows or 0, width)
    if not wanted.likeness(declared.column_names):
        return None
    # SPSS need not state the number of rows.
    most_rows = declared.number_rows or min(limits.ROWS, limits.VALUES // width) + 1
    values, found = reader(io.BytesIO(content), row_limit=most_rows, **options)
    refuse_large_table(file, found.number_rows or 0, width)
    columns = [
        StoredColumn(
            name,
            _cells(values[name], is_single=declared.readstat_variable_types[name] == "float"),
            _value_labels(declared, name),
        )
        for name in declared.column_names
    ]
    if is_spss and (place := _weight_place(content)):
        _refuse_unused_weights(_weights(columns, declared, place), file, wanted)
    return Sheet.of_columns(file, columns)


def _weight_place(content: bytes) -> int:
    """Returns where in a row SPSS's "Weight Cases" points, in units of 8 bytes from 1, or 0."""
    is_little_endian = content[_LAYOUT_CODE][:1] != b"\0"
    return int.from_bytes(content[_WEIGHT_INDEX], "little" if is_little_endian else "big")


def _weights(columns: Sequence[StoredColumn], declared: Any, place: int) -> StoredColumn | None:
    """Text takes several units, and very long text more than its width shows."""
    units = [math.ceil(declared.variable_storage_width[each.title] / 8) for each in columns]
    return dict(zip(itertools.accumulate(units, initial=1), columns, strict=False)).get(place)


def _refuse_unused_weights(weights: StoredColumn | None, file: str, wanted: Wanted) -> None:
    if weights and (wanted.likeness([weights.title]) or set(weights.cells) == {"1"}):
        return
    by = f" by {quoted(weights.title)}" if weights else ""
    why = f"SPSS weights the cases of this file{by}, and here each row would count once"
    fix = (
        "Give each observation a row, or declare the weights in your programs. If they should not "
        "count, turn off Data > Weight Cases and save the file again."
    )
    raise InputError(why, file, fix=fix)


def _cells(values: Iterable[Any], *, is_single: bool) -> list[str]:
    """Stata's single precision stores 0.47 as 0.4699999988, and shows the 0.47 that was typed."""
    if is_single:
        values = (None if each is None else float(str(np.float32(each))) for each in values)
    return as_cells(values)


def _value_labels(declared: Any, name: str) -> dict[str, str]:
    """Returns the labels of numbers, but not of missing values such as Stata's `.a`."""
    labels = declared.variable_value_labels.get(name, {})
    missing = declared.missing_ranges.get(name, ())
    values = (
        value
        for value in labels
        if not isinstance(value, str) and not any(x["lo"] <= value <= x["hi"] for x in missing)
    )
    return {as_cell(value): as_cell(labels[value]) for value in sorted(values)}
