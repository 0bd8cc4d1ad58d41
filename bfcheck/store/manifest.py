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
_NAME = re.compile(r"run(-\d+\.\d[\w.-]*)?\.json")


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
    data: dict[str, str] = Field(default={}, exclude_if=lambda hashes: not hashes)
    """A hash of each variable of the fixed data."""
    requested: int
    provenance: Provenance
    options: Options = Field(default=Options(), exclude_if=lambda given: given == Options())
    on_trust: list[str] = Field(default=[], exclude_if=lambda notes: not notes)
    """The result's notes on what could not be verified of an earlier run's simulations."""
    result: AuditResult | None = None


def is_manifest(path: Path) -> bool:
    """Whether it is a folder's run.json, or the kept one of another release."""
    return bool(_NAME.fullmatch(path.name)) and path.is_file()


def folder_of(run: Path) -> Path:
    """A run is named by its folder, or else by its manifest."""
    return run.parent if is_manifest(run) else run


def read_manifest(run: Path) -> Manifest | None:
    fix = "Move it away and run the audit again. The simulations beside it will be used."
    return read_record(run if is_manifest(run) else run / FILE, Manifest, "run", fix)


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
