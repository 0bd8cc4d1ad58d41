"""Reads users' files, and holds their values as data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bfcheck.base import limits
from bfcheck.base.arrays import Data
from bfcheck.base.errors import InputError, suggest

# By default, jsonlite rounds to four decimals.
WRITE_JSON = 'jsonlite::write_json(data, "data.json", auto_unbox = TRUE, digits = NA)'
SAVE_AS_TABLE = "Save the table as xlsx or as CSV."
SAVE_ONE_FIT = 'In R, save each fit by itself, with `saveRDS(fit, "effect.rds")`.'


def missing_file_hint(path: Path) -> str | None:
    """Returns a suggestion of a similarly named file in the same folder, if there is one."""
    return suggest(path.name, [each.name for each in path.parent.glob("*")])


def require_file(path: Path) -> None:
    if not path.is_file():
        raise InputError("does not exist", str(path), fix=missing_file_hint(path))


def read_bytes(path: Path, limit: int) -> bytes:
    """Returns the content of a file, which must be readable and at most `limit` bytes long."""
    return read_start(path, limit, limit + 1)


def read_start(path: Path, limit: int, count: int = 0) -> bytes:
    """Returns the first `count` bytes of a file that `read_bytes` would take."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > limit or len(content := file.read(count)) > limit
    except OSError as error:
        fix = missing_file_hint(path) or "Check the path."
        raise InputError(f"cannot be read: {error.strerror}", str(path), fix=fix) from None
    if too_large:
        why = f"is larger than the limit of {limit // 1_000_000:,} MB"
        raise InputError(why, str(path), fix="Check that this is the file you meant.")
    return content


def too_large_unpacked(file: str) -> InputError:
    why = f"unpacked, it is larger than the limit of {limits.UNPACKED_BYTES // 1_000_000} MB"
    return InputError(why, file, fix="Save only the table that you need, or save it as CSV.")


def as_data(values: Mapping[str, Any]) -> Data:
    """Returns a copy sorted by name, with lists as NumPy arrays and scalars as Python numbers."""
    return {name: _as_value(values[name]) for name in sorted(values)}


def _as_value(value: Any) -> Any:
    if type(value) in (int, float) or isinstance(value, dict) or value is None:
        return value
    try:
        if isinstance(value, list):
            np.array(value, np.float64)  # An array of text would pad each item to the longest.
        array = np.array(value)
        if array.dtype.kind == "U":
            array = array.astype(np.float64)  # Stan JSON spells "NaN" and "Inf" as text.
    except (ValueError, TypeError, OverflowError):
        return value  # Text or ragged rows are an error only if a program declares them.
    if array.dtype == bool:
        array = array.astype(np.int64)
    return array if array.ndim else array.item()
