"""Keys by content: equal exactly when a stored result would be computed again unchanged."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from bfcheck.source.program import Program
from bfcheck.version import __version__


def content_key(*parts: Any) -> str:
    text = json.dumps([__version__, np.__version__, parts], default=_plain, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def _plain(value: Any) -> Any:
    if isinstance(value, Program):
        return value.digest
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, np.ndarray):
        return (
            value.tolist()
            if value.dtype == object
            else [value.dtype.str, value.shape, value.tobytes()]
        )
    if isinstance(value, BaseModel) or is_dataclass(value):
        return vars(value)
    return repr(value)


def file_hashes(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """SHA-256 of each file, or "" for one that is gone."""
    paths = {name: folder / name for name in names}
    return {
        name: hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else ""
        for name, path in paths.items()
    }
