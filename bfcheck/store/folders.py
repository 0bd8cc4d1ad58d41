"""Finds, locks and writes to the folders of runs."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bfcheck.errors import InputError
from bfcheck.places import RUNS
from bfcheck.store.manifest import FILE, Manifest, read_manifest


def folder_name(audit_name: str) -> str:
    """Returns a version of the name that is safe as a folder's name on any system."""
    return re.sub(r"[^\w.+= -]", "_", audit_name).strip(". ")[:100] or "audit"


def run_folders(parent: Path = RUNS) -> list[Path]:
    return sorted(path.parent for path in parent.glob(f"*/{FILE}"))


def readable_runs(parent: Path = RUNS) -> Iterator[tuple[Path, Manifest]]:
    for folder in run_folders(parent):
        with suppress(InputError):
            if manifest := read_manifest(folder):
                yield folder, manifest


def audit_path(folder: Path, manifest: Manifest) -> Path:
    return Path(os.path.normpath(folder.resolve() / manifest.audit_file))


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Turns an `OSError` from writing to this place into an `InputError` with advice."""
    try:
        yield
    except OSError as error:
        fix = "Choose a place that you can write to."
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            fix = "Free some disk space and run the same command again."
        why = f"cannot be written: {error.strerror or error}. Finished work is kept."
        raise InputError(why, str(place), fix=fix) from None


def write_file(path: Path, text: str) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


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
