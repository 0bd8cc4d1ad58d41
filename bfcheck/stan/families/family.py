"""What is known of one of Stan's distributions. Arguments are counted from 0, after the variate."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Argument:
    """A limit of the support that is one of the distribution's arguments."""

    at: int

    def __call__(self, *arguments: Any) -> Any:
        return arguments[self.at]


End = int | Callable[..., Any] | None
"""Of a support: a number, an `Argument` or another function of the arguments, or open."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Family:
    is_discrete: bool = False
    is_joint: bool = False
    """Whether one value is a whole vector or matrix."""
    lower: End = None
    upper: End = None
    types: tuple[str, ...] = ()
    """The constrained types that lie inside its support. The first is the whole of it."""
    location: int | None = None
    """The argument that shifts it."""
    is_symmetric: bool = False
    """On the whole real line, about its location, or about 0 if it has none."""
    scale: Mapping[int, int] = field(default_factory=dict)
    """The arguments that widen it and leave its support, each with the power of the factor that
    it takes. A rate takes −1, and a covariance 2. Of a lognormal, they widen the logarithm."""
    trials: int | None = None
    """The argument that is the number of trials, if the value counts the successes."""
    fixes_total: bool = False
    """Whether it is a distribution of counts given their sum."""
    is_categorical: bool = False
    """Whether the value is a label from 1 up, which a whole vector of arguments describes."""
    is_circular: bool = False
    glm_of: str = ""
    """The family of one observation, if this one takes a design matrix and coefficients."""

    @property
    def limits(self) -> dict[str, int | Callable[..., Any]]:
        """The ends of the support that are not open, as `lower` and `upper`."""
        ends = {"lower": self.lower, "upper": self.upper}
        return {side: end for side, end in ends.items() if end is not None}

    @property
    def is_positive(self) -> bool:
        """Whether its support is all the positive reals."""
        return not self.is_discrete and self.limits == {"lower": 0}

    @property
    def is_binary(self) -> bool:
        return self.is_discrete and self.limits == {"lower": 0, "upper": 1}
