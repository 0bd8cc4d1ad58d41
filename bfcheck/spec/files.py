"""Reads users' files, including data in Stan's JSON format."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from bfcheck import limits
from bfcheck.arrays import Data
from bfcheck.errors import InputError, suggest
from bfcheck.text import decoded

_NOT_TEXT = {
    "a workbook (xlsx, ods, numbers or jasp) or another zip file": (b"PK\x03\x04",),
    "an Excel workbook (xls)": (b"\xd0\xcf\x11\xe0",),
    "an R data file (RDS or RData) or another compressed file": (
        b"\x1f\x8b",
        b"BZh9",
        b"\xfd7zXZ",
        b"\x28\xb5\x2f\xfd",
    ),
    "an R data file (RDS or RData)": (b"X\n\0\0", b"RDX2\n", b"RDX3\n", b"A\n2\n", b"A\n3\n"),
    "an SPSS file (sav)": (b"$FL2", b"$FL3"),
}
"""Files that people take for tables or data, by their first bytes."""
# By default, jsonlite rounds to four decimals.
_WRITE_JSON = 'jsonlite::write_json(data, "data.json", auto_unbox = TRUE, digits = NA)'


def missing_file_hint(path: Path) -> str | None:
    """Returns a suggestion of a similarly named file in the same folder, if there is one."""
    return suggest(path.name, [each.name for each in path.parent.glob("*")])


def read_bytes(path: Path, limit: int) -> bytes:
    """Returns the content of a file, which must be readable and at most `limit` bytes long."""
    try:
        with path.open("rb") as file:
            too_large = path.stat().st_size > limit or len(content := file.read(limit + 1)) > limit
    except OSError as error:
        fix = missing_file_hint(path) or "Check the path."
        raise InputError(f"cannot be read: {error.strerror}", str(path), fix=fix) from None
    if too_large:
        why = f"is larger than the limit of {limit // 1_000_000} MB"
        raise InputError(why, str(path), fix="Check that this is the file you meant.")
    return content


def read_text(path: Path, limit: int, fix: str) -> str:
    """Returns a file's text. A workbook or the like is refused, with `fix` as the advice."""
    content = read_bytes(path, limit)
    for kind, starts in _NOT_TEXT.items():
        if content.startswith(starts):
            raise InputError(f"this is {kind}, which bfcheck does not read", str(path), fix=fix)
    return decoded(content)


def read_data(path: Path) -> Data:
    """Returns the variables in a file of Stan's JSON format."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> Data:
        found: Data = {}
        for name, value in pairs:
            if name in found:
                raise InputError(f"`{name}` is given twice", str(path), fix="Keep one of them.")
            found[name] = value
        return found

    fix = f'Stan JSON looks like {{"N": 2, "y": [0.5, 1.5]}}. In R, write it with\n{_WRITE_JSON}'
    try:
        content = json.loads(
            read_text(path, limits.DATA_BYTES, fix), object_pairs_hook=without_repeats
        )
        if not isinstance(content, dict):
            raise InputError("should hold one object of named variables", str(path), fix=fix)
        return as_data(content)
    except json.JSONDecodeError as error:
        why = f"this is not valid JSON: {error.msg}"
        raise InputError(why, str(path), error.lineno, fix) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not Stan JSON: {error}", str(path), fix=fix) from None


def as_data(values: Mapping[str, Any]) -> Data:
    """Returns a copy sorted by name, with lists as NumPy arrays and scalars as Python numbers."""
    return {name: _as_value(values[name]) for name in sorted(values)}


def _as_value(value: Any) -> Any:
    if type(value) in (int, float) or isinstance(value, dict) or value is None:
        return value
    try:
        array = np.array(value)
        if array.dtype.kind == "U":
            array = array.astype(np.float64)  # Stan JSON spells "NaN" and "Inf" as text.
    except ValueError:
        return value  # Text or ragged rows are an error only if a program declares them.
    if array.dtype == bool:
        array = array.astype(np.int64)
    return array if array.ndim else array.item()
