"""The base class of all records."""

import math
from typing import Any

from pydantic import BaseModel, ConfigDict

from bfcheck.base import display


class Record(BaseModel):
    # Stored as strings, since pydantic would otherwise write −∞ as null.
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings", defer_build=True)

    def to_dict(self) -> dict[str, Any]:
        """Returns what `--format json` prints: plain values, with None for NaN and infinities."""
        return _finite(self.model_dump(exclude={"plots"}))


class Displayed(Record):
    """A result of the Python API. It prints as its command does, and a notebook shows tables."""

    def __str__(self) -> str:
        return display.as_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return display.as_html(self)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
