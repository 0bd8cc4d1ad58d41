"""A Stan program with its data and a hand-written simulator."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class FieldProgram:
    """`simulate(data, rng)` draws the outcomes from the prior predictive distribution.

    It takes the data as a namespace of NumPy arrays and numbers, and returns the data variables
    that the likelihood describes. Values that the likelihood only conditions on stay as they are.
    It is None if the priors are improper or no simulator with fixed sizes exists.
    """

    stan: str
    data: dict
    simulate: Callable | None
    is_proper: bool = True
