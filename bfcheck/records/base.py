"""The base class of all records."""

import math
from typing import Any

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    # Stored as strings, since pydantic would otherwise write −∞ as null.
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings", defer_build=True)

    def to_dict(self) -> dict[str, Any]:
        """Returns what `--format json` prints: plain values, with None for NaN and infinities."""
        return _finite(self.model_dump(exclude={"plots"}))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
