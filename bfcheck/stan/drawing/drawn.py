"""The result of drawing a batch of blocks, and the settings for that."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from bfcheck.base.arrays import Bools, Floats
from bfcheck.stan.families.numerics import log_choose

BINOMIAL_COEFFICIENT = "lchoose(n, {})"
OMITTED_FACTORS: dict[str, tuple[bool, Callable[[Floats, Floats], Floats]]] = {
    "-lgamma({} + 1)": (True, lambda y, upper: -gammaln(y + 1)),
    BINOMIAL_COEFFICIENT: (True, lambda y, upper: log_choose(upper, y)),
    "-log({})": (False, lambda y, upper: -np.log(y)),
    "-1.5 * log({})": (False, lambda y, upper: -1.5 * np.log(y)),
    "log({})": (False, lambda y, upper: np.log(y)),
}
"""Terms of the outcome alone that people leave out of a density, and whether each is for counts."""


class Failure(StrEnum):
    """The common reasons why no value can be drawn."""

    OVERFLOW = "the values are too large or too small for a computer to hold"
    INVALID = "a distribution gets an argument that it does not allow"
    UNSETTLED = (
        "the density does not add up to a finite total over the values that its bounds allow"
    )


class Impossible(Exception):
    """No value can be drawn at these parameters. `at` is the offset of the statement."""

    def __init__(self, why: Failure | str, at: int | None = None) -> None:
        super().__init__(why, at)
        self.why, self.at = str(why), at
        self.cause = why if isinstance(why, Failure) else None


@dataclass(frozen=True)
class Settings:
    measures: bool = False
    """Whether the mass is wanted too, which takes longer."""
    is_literal: bool = False
    """Whether to take the density as written, with no forgotten Jacobian."""
    has_placeholders: bool = True
    """Whether a value that reaches no statement marks a missing one."""
    follows_observed: bool = False
    """Whether each block is given the observed values before it, and not drawn ones."""
    by_repetition: bool = False
    omitted: str | None = None
    """One of `OMITTED_FACTORS`, to add to each hand-written density."""


class Drawn(NamedTuple):
    """For each block of a batch."""

    values: Floats
    log_mass: Floats
    error: Floats
    """A bound on the error of the log mass. It is infinite if the integral does not settle."""
    left_out: Floats
    """The terms of the outcome alone that were added to the density, at the observed values."""
    is_kept: Bools
    """Whether no statement gives the observed value a density, so that it stays."""
    is_point_mass: Bools
    """Whether the observed value of a real has a probability, and not a density."""

    @staticmethod
    def empty(blocks: int, unknowns: int) -> "Drawn":
        log_mass, error, left_out = np.zeros((3, blocks))
        is_kept, is_point_mass = np.zeros((2, blocks), bool)
        values = np.full((blocks, unknowns), np.nan)
        return Drawn(values, log_mass, error, left_out, is_kept, is_point_mass)

    def fill(self, rows: np.ndarray, other: "Drawn") -> None:
        for own, given in zip(self, other, strict=True):
            own[rows] = given
