"""Keys made from content, which are equal when the same thing would be computed again."""

import json
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from bfcheck.base.disk import sha256
from bfcheck.base.version import __version__

_SAME_SIMULATIONS_SINCE = "0.1.0"
"""Raise this to the current version when a change alters the simulations of every audit."""


def content_key(*parts: Any) -> str:
    """Returns a key that survives an upgrade of bfcheck, as stored simulations should."""
    parts_with_versions = [_SAME_SIMULATIONS_SINCE, np.__version__, parts]
    return sha256(json.dumps(parts_with_versions, default=_plain, sort_keys=True).encode())[:24]


def release_key(*parts: Any) -> str:
    """Returns a key that changes with every release, for verdicts and for the cache."""
    return content_key(__version__, parts)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return sha256(value)
    if isinstance(value, np.ndarray):
        is_ragged = value.dtype == object
        return value.tolist() if is_ragged else [value.dtype.str, value.shape, value.tobytes()]
    if isinstance(value, BaseModel) or is_dataclass(value):
        return getattr(value, "in_keys", None) or vars(value)
    return repr(value)
