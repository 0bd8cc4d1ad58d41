"""A record as a JSON file with a format number and a checksum. It is replaced atomically."""

import json
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from bfcheck.base.errors import InputError
from bfcheck.records.base import Record

FORMAT = 1
Stored = TypeVar("Stored", bound=Record)


def _checksum(content: Any) -> int:
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())


def read_record(path: Path, kind: type[Stored], noun: str, fix_if_damaged: str) -> Stored | None:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            why = (
                f"this {noun} has format {stored['format']}, from a newer bfcheck; this one "
                f"reads {FORMAT}"
            )
            raise InputError(why, str(path), fix="Upgrade bfcheck, or choose another `--out`.")
        if stored["crc32"] != _checksum(stored["run"]):
            raise ValueError("checksum")
        return kind.model_validate_json(json.dumps(stored["run"]))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        why = f"cannot be read: {error.strerror}"
        raise InputError(why, str(path), fix="Check its permissions.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        why = f"this file is damaged, or is not a bfcheck {noun}"
        raise InputError(why, str(path), fix=fix_if_damaged) from None


def stored_fields(path: Path) -> set[str]:
    """Returns the fields of the record in a file, or none if it holds no record."""
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError):
        if path.is_file() and "crc32" in (stored := json.loads(path.read_bytes())):
            return set(stored["run"])
    return set()


def write_record(path: Path, record: Record) -> None:
    content = json.loads(record.model_dump_json())
    sealed = {"format": FORMAT, "crc32": _checksum(content), "run": content}
    write_atomically(path, json.dumps(sealed).encode())


def write_atomically(path: Path, content: bytes) -> None:
    unfinished = path.with_name(f"{path.name}.new")
    try:
        with unfinished.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
