"""The interface of a simulator, and the helpers that its kinds share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.base.errors import FitError
from bfcheck.inputs.files import as_data
from bfcheck.inputs.hooks import Hook
from bfcheck.models.stan import StanModel
from bfcheck.stan.drawing.drawn import Failure

_PLAIN = (int, float, complex, str, list, tuple, dict, np.ndarray, type(None))


@dataclass(frozen=True)
class Draw:
    """One simulated data set, with its true model and any true parameter values."""

    model: int
    generated: Data
    parameters: Data = field(default_factory=dict)
    log_density: float | None = None
    absurdity: str | None = None
    """How the data are wildly unlike the user's own, if a derived simulator finds them so."""

    @property
    def checksum(self) -> float:
        """A weighted sum of the values. Unlike a hash, it survives another processor's rounding."""
        values = [*self.generated.values(), *self.parameters.values()]
        arrays = [np.ravel(each) for each in values if isinstance(each, int | float | np.ndarray)]
        flat = np.concatenate([[], *(each for each in arrays if each.dtype.kind in "iuf")])
        return float(np.arcsinh(np.nan_to_num(flat)) @ (2 + np.cos(np.arange(flat.size))))


class NoDataSet(FitError):
    """The parameters that were drawn from a model's prior give no data set."""

    def __init__(self, model: str, why: str, cause: Failure | None) -> None:
        super().__init__(model)
        self.args = model, why, cause  # What pickling passes to this constructor.
        self.why, self.cause = why, cause

    def __str__(self) -> str:
        return f"a draw from the prior of {self.args[0]} gives no data set: {self.why}"


class Simulator(Protocol):
    def stream(self, model: int, rng: np.random.Generator) -> Iterator[Draw]:
        """Yields independent draws from one model, without end."""


def with_integers(values: Data, model: StanModel) -> Data:
    """Returns one draw as data. Stan writes integers as reals, and NaN if it failed to draw one."""
    integers = {x for x, kind in model.declared("generated quantities").items() if kind == "int"}
    are_drawn = {x for x in integers & values.keys() if np.isfinite(values[x]).all()}
    return as_data({x: each.astype(int) if x in are_drawn else each for x, each in values.items()})


def named_values(hook: Hook, given: Any, what: str) -> Data:
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        why = f"gave a {type(given).__name__} as {what}"
        raise hook.error(why, 'Give a dict of names and values, such as {"y": y}.')
    values = as_data(given)
    for name, value in values.items():
        if not isinstance(value, _PLAIN):
            why = f"gave `{name}` as a {type(value).__name__}"
            raise hook.error(why, "Give a number, a list or a NumPy array.")
    return values
