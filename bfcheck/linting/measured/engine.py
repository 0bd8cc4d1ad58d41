"""What was measured of an engine."""

from dataclasses import dataclass

from bfcheck.stan.language.program import Place


@dataclass(frozen=True)
class Disagreement:
    gap: float
    """The engine's log density less the second evaluator's."""
    place: Place | None = None
    """The first statement at which they part, if that was found."""
    variable: str | None = None
    """What that statement computes, unless it adds to the density."""


@dataclass(frozen=True)
class EngineMeasurement:
    """Whether a second evaluator gives the engine's log density."""

    is_embedded: bool = True
    agreed: int = 0
    """The number of points at which it does."""
    at_posterior: bool = True
    """Whether those are posterior draws."""
    by_cmdstan: bool = False
    """Whether CmdStan was the second evaluator."""
    disagreement: Disagreement | None = None
    obstacle: str | None = None
    """Why there is neither an agreement nor a disagreement."""
    place: Place | None = None
    """Where the obstacle is."""
    needs_cmdstan: bool = False
    """Whether CmdStan could settle it."""
    embedded_is_wrong: bool = False
    """Whether the engine is CmdStan, and the embedded one gives another density."""
