"""Reads SPSS's and Stata's files, with their value labels and declared missing values."""

import io
from collections.abc import Iterable
from typing import Any

import numpy as np

from bfcheck import limits
from bfcheck.spec.sheets.finding import Search
from bfcheck.spec.sheets.sheet import Sheet, StoredColumn, as_cell, as_cells, refuse_large_table


def read_spss(content: bytes, file: str, search: Search) -> Sheet | None:
    import pyreadstat

    return _read(pyreadstat.read_sav, content, file, search)


def read_stata(content: bytes, file: str, search: Search) -> Sheet | None:
    import pyreadstat

    return _read(pyreadstat.read_dta, content, file, search)


def _read(reader: Any, content: bytes, file: str, search: Search) -> Sheet | None:
    options = {"output_format": "dict", "disable_datetime_conversion": True}
    _, declared = reader(io.BytesIO(content), metadataonly=True, user_missing=True, **options)
    width = declared.number_columns
    refuse_large_table(file, declared.number_rows or 0, width)
    if not search.likeness(declared.column_names):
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
    return Sheet.of_columns(file, columns)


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
