"""Tells the kind of a table's file by its first bytes, and reads it."""

from collections.abc import Callable
from typing import NamedTuple

from bfcheck.base.errors import InputError
from bfcheck.base.text import decoded
from bfcheck.inputs.files import SAVE_AS_TABLE
from bfcheck.inputs.sheets import r_file
from bfcheck.inputs.sheets.csv_file import parse_csv
from bfcheck.inputs.sheets.finding import Wanted
from bfcheck.inputs.sheets.labelled_file import SPSS_STARTS, read_labelled_file
from bfcheck.inputs.sheets.sheet import Sheet
from bfcheck.inputs.sheets.workbook import read_workbook


class _FileKind(NamedTuple):
    name: str
    starts: tuple[bytes, ...]
    read: Callable[[bytes, str, Wanted], Sheet | None] | None = None


# Up to Stata 12, a file starts with its format's number, its byte order and a 1.
_OLD_STATA = tuple(bytes([release, order, 1]) for release in range(104, 116) for order in (1, 2))
_KINDS = (
    _FileKind("an Excel workbook (xlsx)", (b"PK\x03\x04",), read_workbook),
    _FileKind("an SPSS file (sav)", SPSS_STARTS, read_labelled_file),
    _FileKind("a Stata file (dta)", (b"<stata_dta>", *_OLD_STATA), read_labelled_file),
    _FileKind("an R data file", (*r_file.STARTS, *r_file.COMPRESSIONS), r_file.read_r_file),
    _FileKind("an old Excel workbook (xls), or one with a password", (b"\xd0\xcf\x11\xe0",)),
    _FileKind("a file compressed with zstd", (b"\x28\xb5\x2f\xfd",)),
)


def is_binary(content: bytes) -> bool:
    return any(content.startswith(kind.starts) for kind in _KINDS)


def read_sheet(content: bytes, file: str, wanted: Wanted) -> Sheet | None:
    """Returns None if no row of the file is at all like the wanted header."""
    kind = next((each for each in _KINDS if content.startswith(each.starts)), None)
    if kind is None:
        return parse_csv(decoded(content), file, wanted)
    if kind.read is None:
        why = f"this is {kind.name}, which bfcheck does not read"
        raise InputError(why, file, fix=SAVE_AS_TABLE)
    try:
        return kind.read(content, file, wanted)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The libraries raise errors of any kind on a damaged file.
        why = f"this starts as {kind.name} does, but cannot be read: {error!r:.200}"
        raise InputError(why, file, fix=f"It may be damaged. {SAVE_AS_TABLE}") from None
