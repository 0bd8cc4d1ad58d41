"""Writing data in Stan's JSON format."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np


def dump_data(data: Mapping[str, Any]) -> str:
    """Returns the data as strict JSON, in which NaN and infinities are spelled as Stan reads them.

    stanio writes a bare NaN, which the embedded engine and R's jsonlite refuse.
    """
    return json.dumps(_plain(data), allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        is_finite = value.dtype.kind in "iuf" and np.isfinite(value).all()
        return value.tolist() if is_finite else _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, complex):
        return _plain([value.real, value.imag])
    if isinstance(value, float) and not np.isfinite(value):
        return "NaN" if np.isnan(value) else "Inf" if value > 0 else "-Inf"
    return value
