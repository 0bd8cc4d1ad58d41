"""One factor of a program's density, and what a comparison knows about its outcomes."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bfcheck.stan.factors.densities import Density
from bfcheck.stan.language.expressions import Expression
from bfcheck.stan.language.program import Edit, Place
from bfcheck.stan.language.syntax import Statement, Tilde

Role = Literal["prior", "likelihood", "unknown"]
SCALE_FACTOR = "bfcheck_scale_factor"
"""The data by which a sensitivity analysis rescales a prior."""


@dataclass(eq=False)
class Factor:
    """A `~` statement, or one summand of a `target +=`."""

    statement: Statement
    node: Tilde | Expression
    place: Place
    densities: list[Density]
    """The densities that it evaluates, directly or through variables and functions."""
    inputs: set[str]
    """The data and parameters that decide its value, or whether it is added."""
    plain: Density | None
    """Its density, if the factor is one density outside any function and nothing else."""
    is_subtracted: bool
    is_mixture: bool
    role: Role = "unknown"
    variates: set[str] = field(default_factory=set)
    """The data or parameters that it gives a distribution."""
    is_guessed: bool = False
    """Whether the source allows either role, so that only a measurement can tell."""
    is_of_fixed_data: bool = False
    """Whether it is a density of data that are not simulated, and so informs the prior."""

    def replaced(self, value: str) -> Edit:
        text = f"target += {value};" if isinstance(self.node, Tilde) else value
        return Edit(self.node.start, self.node.end, text)


class Doubt(NamedTuple):
    """A place that could belong to the prior or to the likelihood, and the reason."""

    place: Place
    why: str
    factor: Factor | None = None
    """None for a bound or a `reject`."""


class KnownOutcomes(NamedTuple):
    """What is known of a program's outcomes from outside it."""

    named: frozenset[str] | None = None
    """Those that the user named, or that a simulator generates."""
    are_simulated: bool = False
    """Whether all other data are fixed, so that a density of them may be a prior."""
    explained: frozenset[str] = frozenset()
    """The data that the models of the comparison explain."""
