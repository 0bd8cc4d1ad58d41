"""What every engine offers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
import stanio

from bfcheck import limits
from bfcheck.arrays import Data, Floats, Ints, Variables
from bfcheck.errors import InputError
from bfcheck.source.program import Program


@dataclass(frozen=True)
class Settings:
    chains: int
    warmup: int
    draws: int
    adapt_delta: float = 0.8
    max_treedepth: int = 10
    metric: str = "diag_e"
    init: float | Sequence[Data] = 2.0
    """The radius of random starts, or starting values that the chains take in turn."""
    verbose: bool = False


@dataclass(frozen=True)
class Chains:
    points: Floats
    """[chain, draw, coordinate], on the unconstrained scale."""
    log_density: Floats
    divergences: int
    treedepth_hits: int
    variables: Callable[[Ints], Variables]
    """The program's variables at some positions of the chains laid end to end."""


class BoundModel(Protocol):
    """A program with its data and one seed. Densities drop the constants that `~` drops."""

    notes: list[str]

    def coordinates(self) -> list[str]:
        """The names of the unconstrained coordinates, such as `beta.2`."""

    def sample(self, settings: Settings) -> Chains: ...

    def log_density(self, points: Floats) -> Floats:
        """With the Jacobian, and −∞ at any point that cannot be evaluated."""

    def log_density_at(self, values: Mapping[str, Any], *, jacobian: bool) -> float:
        """At values of the declared parameters; −∞ outside their constraints."""

    def generate(self, count: int) -> Variables:
        """Runs a program that has no parameters."""


class Engine(Protocol):
    def version(self) -> str: ...

    def check(self, program: Program) -> None:
        """Raises Stan's own complaint about the program, if it has one, within a second."""

    def build(self, program: Program) -> None:
        """Does any slow compiling ahead of `bind`."""

    def bind(self, program: Program, data: Mapping[str, Any], seed: int) -> BoundModel: ...


def refuse_past_limits(program: Program, settings: Settings, dimension: int) -> None:
    stored = settings.chains * settings.draws * dimension
    if dimension > limits.PARAMETERS or stored > limits.DRAWS_TIMES_PARAMETERS:
        raise InputError(
            f"{settings.chains} × {settings.draws:,} draws of {dimension:,} parameters are past "
            f"the limits of {limits.PARAMETERS:,} parameters and "
            f"{limits.DRAWS_TIMES_PARAMETERS:,} draws times parameters",
            program.file,
            fix="Take fewer draws, or audit a smaller design.",
        )


_parse_header = lru_cache(maxsize=64)(stanio.parse_header)


def by_variable(columns: Sequence[str], rows: Floats) -> Variables:
    """Stan's flat columns as arrays. Tuples and complex numbers have no rank and are left out."""
    if not columns:
        return {}
    shaped = {
        name: each.extract_reshape(rows) for name, each in _parse_header(",".join(columns)).items()
    }
    return {name: values for name, values in shaped.items() if values.dtype == np.float64}
