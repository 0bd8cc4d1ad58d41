"""The file run.json, which describes a folder's current run and holds its result."""

import json
import os
import zlib
from pathlib import Path
from typing import Any

from pydantic import Field

from bfcheck.errors import InputError
from bfcheck.records.base import Record
from bfcheck.records.options import Options
from bfcheck.records.result import AuditResult, Provenance
from bfcheck.records.simulation import Design
from bfcheck.version import __version__

FORMAT = 1
FILE = "run.json"


class Manifest(Record):
    name: str
    audit_file: str
    """The path from the run's folder to the audit file, or else to the first program."""
    key: str
    """The key of the simulations, which covers everything that decides their content."""
    request: str
    """The key of the result, which also covers the number of simulations and the gate."""
    models_key: str
    """The key of the models and the estimator alone, by which `bfcheck bf` finds their audit."""
    reads: dict[str, str]
    """The hashes of further files that the hooks were seen to open, by path from the audit file."""
    design: Design
    data_shapes: dict[str, tuple[int, ...]]
    """The shape of each variable in one simulated data set."""
    requested: int
    provenance: Provenance
    options: Options = Field(default=Options(), exclude_if=lambda given: given == Options())
    result: AuditResult | None = None

    @property
    def is_of_this_release(self) -> bool:
        return self.provenance.versions.get("bfcheck") == __version__


def _checksum(content: Any) -> int:
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())


def read_manifest(folder: Path) -> Manifest | None:
    path = folder / FILE
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            why = (
                f"this run has format {stored['format']}, from a newer bfcheck; this one reads "
                f"{FORMAT}"
            )
            raise InputError(why, str(path), fix="Upgrade bfcheck, or choose another `--out`.")
        if stored["crc32"] != _checksum(stored["run"]):
            raise ValueError("checksum")
        return Manifest.model_validate_json(json.dumps(stored["run"]))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        why = f"cannot be read: {error.strerror}"
        raise InputError(why, str(path), fix="Check its permissions.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        why = "this file is damaged, or is not a bfcheck run"
        fix = "Move it away and run the audit again. The simulations beside it will be used."
        raise InputError(why, str(path), fix=fix) from None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    content = json.loads(manifest.model_dump_json())
    unfinished = folder / f"{FILE}.new"
    try:
        with unfinished.open("w") as file:
            file.write(json.dumps({"format": FORMAT, "crc32": _checksum(content), "run": content}))
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(folder / FILE)
    finally:
        unfinished.unlink(missing_ok=True)
