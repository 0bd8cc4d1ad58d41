"""Reads users' files, and holds their values as data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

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


def read_text(path: Path, limit: int, fix: str) -> str:
    """Returns a file's text. A workbook or the like is refused, with `fix` as the advice."""
    content = read_bytes(path, limit)
    for kind, starts in _NOT_TEXT.items():
        if content.startswith(starts):
            raise InputError(f"this is {kind}, which bfcheck does not read", str(path), fix=fix)
    return decoded(content)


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
