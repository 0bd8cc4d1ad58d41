"""Results that all of a user's audits share. Losing any of them costs only time."""

import io
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from bfcheck.base.disk import sha256
from bfcheck.base.paths import cache_folder

KINDS = ("fits", "networks", "programs", "brms")
LARGEST_BYTES = 1_000_000_000
"""The limit for each kind but the programs. The least recently used are deleted first."""
_SEAL_BYTES = 64


def _path(kind: str, key: str) -> Path:
    return cache_folder() / kind / key[:2] / f"{key}.npz"


def _seal(key: str, archive: bytes) -> bytes:
    """Returns the hash that ends an entry, by which any damage to it becomes a miss."""
    return sha256(key.encode() + archive).encode()


def load(kind: str, key: str) -> dict[str, Any] | None:
    path = _path(kind, key)
    try:
        content = path.read_bytes()
    except OSError:
        return None
    archive, seal = content[:-_SEAL_BYTES], content[-_SEAL_BYTES:]
    if seal != _seal(key, archive):
        return None
    with suppress(OSError):
        path.touch()
    return dict(np.load(io.BytesIO(archive), allow_pickle=False))


def save(kind: str, key: str, arrays: dict[str, Any]) -> None:
    path, archive = _path(kind, key), io.BytesIO()
    np.savez(archive, allow_pickle=False, **arrays)
    unfinished = path.with_suffix(f".{uuid.uuid4().hex}.npz")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            unfinished.write_bytes(archive.getvalue() + _seal(key, archive.getvalue()))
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
    for kind in ("fits", "networks", "brms"):
        total = 0
        for _, size, path in sorted(entries(kind), reverse=True):
            total += size
            if total > largest_bytes:
                with suppress(OSError):
                    Path(path).unlink()


def clear() -> None:
    for kind in KINDS:
        shutil.rmtree(cache_folder() / kind, ignore_errors=True)
