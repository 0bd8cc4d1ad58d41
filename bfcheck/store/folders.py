"""Finds, locks and writes to the folders of runs."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bfcheck.base.disk import writing
from bfcheck.base.errors import InputError
from bfcheck.base.paths import RUNS, tidy
from bfcheck.store.manifest import FILE, Manifest, folder_of, read_manifest

_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")


def folder_name(audit_name: str) -> str:
    """Returns a version of the name that is safe as a folder's name on any system."""
    name = re.sub(r"[^\w.+= -]", "_", audit_name).strip(". ")[:100] or "audit"
    return f"_{name}" if sys.platform == "win32" and _WINDOWS_DEVICE.match(name) else name


def run_folders(parent: Path = RUNS) -> list[Path]:
    return sorted(path.parent for path in parent.glob(f"*/{FILE}"))


def readable_runs(parent: Path = RUNS) -> Iterator[tuple[Path, Manifest]]:
    for folder in run_folders(parent):
        with suppress(InputError):
            if manifest := read_manifest(folder):
                yield folder, manifest


def audit_path(run: Path, manifest: Manifest) -> Path:
    return tidy(folder_of(run).resolve() / manifest.audit_file)


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # Slow to import, and reports take no lock.

    lock = FileLock(folder / "lock", timeout=0)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            why = "another bfcheck run is using this folder"
            raise InputError(
                why, str(folder), fix="Wait for it, or choose another `--out`."
            ) from None
    try:
        yield
    finally:
        lock.release()
