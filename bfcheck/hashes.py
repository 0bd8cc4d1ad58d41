"""SHA-256 hashes, by which bfcheck tells whether a file has changed."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_hash(path: Path) -> str:
    """Returns the hash of the file's content, or "" if the file is gone."""
    return sha256(path.read_bytes()) if path.is_file() else ""


def file_hashes(folder: Path, names: Iterable[str]) -> dict[str, str]:
    return {name: file_hash(folder / name) for name in names}
