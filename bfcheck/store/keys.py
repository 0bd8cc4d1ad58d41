"""Keys made from content, which are equal when the same thing would be computed again."""

import json
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from bfcheck.base.disk import sha256
from bfcheck.base.version import __version__


def content_key(*parts: Any) -> str:
    """Returns a key that also changes with each release, so that none reuses another's work."""
    parts_with_versions = [__version__, np.__version__, parts]
    return sha256(json.dumps(parts_with_versions, default=_plain, sort_keys=True).encode())[:24]


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return sha256(value)
    if isinstance(value, np.ndarray):
        is_ragged = value.dtype == object
        return value.tolist() if is_ragged else [value.dtype.str, value.shape, value.tobytes()]
    if isinstance(value, BaseModel) or is_dataclass(value):
        return vars(value)
    return repr(value)
