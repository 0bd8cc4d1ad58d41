"""The interface of an engine, which compiles a Stan program and runs it on data."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
import stanio

from bfcheck.base.arrays import Floats, Variables
from bfcheck.stan.engines.sampling import BoundModel
from bfcheck.stan.language.program import Program


class Engine(Protocol):
    restarts_cheaply: bool
    """Whether a chain can be stopped and taken up again from its last draw, at no cost."""

    def version(self) -> str: ...

    def why_gradients_are_slow(self) -> str | None:
        """Says why many small batches of gradients take long, and the remedy, if they do."""

    def check(self, program: Program) -> None:
        """Raises Stan's own error if the program is invalid. It takes under a second."""

    def build(self, program: Program) -> None:
        """Does any slow compiling ahead of `bind`."""

    def bind(self, program: Program, data: Mapping[str, Any], seed: int) -> BoundModel: ...


_parse_header = lru_cache(maxsize=64)(stanio.parse_header)


def by_variable(columns: Sequence[str], rows: Floats) -> Variables:
    """Turns Stan's flat columns into arrays, leaving out tuples and complex numbers."""
    if not columns:
        return {}
    shaped = {
        name: each.extract_reshape(rows) for name, each in _parse_header(",".join(columns)).items()
    }
    return {name: values for name, values in shaped.items() if values.dtype == np.float64}
