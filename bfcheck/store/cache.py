"""Fits and trained networks, shared by all of a user's audits. Losing any of it costs only time."""

import os
import shutil
import uuid
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from bfcheck.places import cache_folder

KINDS = ("fits", "networks", "programs")
LARGEST_BYTES = 1_000_000_000
"""The limit for fits, and again for networks. The least recently used are deleted first."""


def _path(kind: str, key: str) -> Path:
    return cache_folder() / kind / key[:2] / f"{key}.npz"


def load(kind: str, key: str) -> dict[str, Any] | None:
    path = _path(kind, key)
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = dict(archive)
    except (OSError, ValueError, EOFError, NotImplementedError, zipfile.BadZipFile):
        return None
    with suppress(OSError):
        path.touch()
    return arrays


def save(kind: str, key: str, arrays: dict[str, Any]) -> None:
    path = _path(kind, key)
    unfinished = path.with_suffix(f".{uuid.uuid4().hex}.npz")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            np.savez(unfinished, allow_pickle=False, **arrays)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)


def entries(kind: str) -> list[tuple[float, int, str]]:
    """Returns each cached file's time of last use, size and path."""
    found = []
    for folder, _, names in os.walk(cache_folder() / kind):
        for name in names:
            with suppress(OSError):
                status = os.stat(path := os.path.join(folder, name))  # noqa: PTH116, PTH118
                found.append((status.st_mtime, status.st_size, path))
    return found


def prune(largest_bytes: int = LARGEST_BYTES) -> None:
    for kind in ("fits", "networks"):
        total = 0
        for _, size, path in sorted(entries(kind), reverse=True):
            total += size
            if total > largest_bytes:
                with suppress(OSError):
                    Path(path).unlink()


def clear() -> None:
    for kind in KINDS:
        shutil.rmtree(cache_folder() / kind, ignore_errors=True)
