"""Columns that share one coding, and a change of that coding."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np

from bfcheck.base.arrays import Data, Ints
from bfcheck.models.stan import StanModel


class CodedColumns(NamedTuple):
    codes: Mapping[str, Ints]
    first: int
    groups: int
    """The number of codes, if the data do not give `size`."""
    size: str

    def are_in(self, data: Mapping[str, Any]) -> bool:
        """Whether the data have these very columns, and not those of another source."""
        return any(np.array_equal(data.get(name, ()), x) for name, x in self.codes.items())


class Change(Protocol):
    @property
    def columns(self) -> CodedColumns:
        """Those whose coding would change."""

    def is_harmless(self, model: StanModel, data: Data) -> bool:
        """Raises `FitError` if there is no density to compare."""
