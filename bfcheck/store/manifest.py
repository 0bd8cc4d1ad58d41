"""The file run.json, which describes a folder's current run and holds its result."""

import re
from pathlib import Path

from pydantic import Field

from bfcheck.records.base import Record
from bfcheck.records.options import Options
from bfcheck.records.result import AuditResult, Provenance
from bfcheck.records.simulation import Design
from bfcheck.store.sealed import read_record, write_atomically, write_record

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


def read_manifest(folder: Path) -> Manifest | None:
    fix = "Move it away and run the audit again. The simulations beside it will be used."
    return read_record(folder / FILE, Manifest, fix)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_record(folder / FILE, manifest)


def keep_manifest(folder: Path, release: str) -> Path | None:
    """Copies run.json to a name that nothing overwrites. Returns None if it has a copy already."""
    content, stem = (folder / FILE).read_bytes(), "run-" + re.sub(r"[^\w.]", "_", release)
    copy, number = folder / f"{stem}.json", 1
    while copy.exists():
        if copy.read_bytes() == content:
            return None
        number += 1
        copy = folder / f"{stem}-{number}.json"
    write_atomically(copy, content)
    return copy
