"""What is known of one of Stan's distributions. Arguments are counted from 0, after the variate."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, NamedTuple

import numpy as np

Function = Callable[..., Any]


class Univariate(NamedTuple):
    """The formulas for one number, on NumPy arrays. They hold only inside the support."""

    log_density: Function
    tails: Function | None = None
    """Gives the logs of the CDF and of its complement."""
    draw: Function | None = None
    """Takes a generator and arrays of one shape. Without it, draws are made numerically."""
    is_valid: Function = lambda *_: True

    def given(self, change: Function) -> "Univariate":
        """Returns the same distribution with other arguments, which `change` turns into these."""
        log_density, tails, draw, is_valid = self
        return Univariate(
            lambda y, *given: log_density(y, *change(*given)),
            tails and (lambda y, *given: tails(y, *change(*given))),
            draw and (lambda rng, *given: draw(rng, *np.broadcast_arrays(*change(*given)))),
            lambda *given: is_valid(*change(*given)),
        )


class Multivariate(NamedTuple):
    """The formulas for one vector or matrix."""

    log_density: Function
    draw: Function
    """Takes a generator, the observed value for its size or total, and the arguments."""
    ranks: tuple[int, ...]
    """The number of axes of one value, and of each argument. Any further axis repeats it."""

    def given_last(self, change: Function) -> "Multivariate":
        """Returns the same distribution, with its last argument in another form."""
        return self._replace(
            log_density=lambda *given: self.log_density(*given[:-1], change(given[-1])),
            draw=lambda *given: self.draw(*given[:-1], change(given[-1])),
        )


@dataclass(frozen=True)
class Argument:
    """A limit of the support that is one of the distribution's arguments."""

    at: int

    def __call__(self, *arguments: Any) -> Any:
        return arguments[self.at]


End = int | Function | None
"""Of a support: a number, an `Argument` or another function of the arguments, or open."""


@dataclass(frozen=True, eq=False)
class Family:
    formulas: Univariate | Multivariate | None = None
    """Without them, only Stan can evaluate it."""
    _: KW_ONLY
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
    it takes. A rate takes −1, and a covariance 2. Of a lognormal they widen the logarithm, and
    of a scaled inverse chi-square, which is a prior for a variance, the square root."""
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
    def limits(self) -> dict[str, int | Function]:
        """The ends of the support that are not open, as `lower` and `upper`."""
        ends = {"lower": self.lower, "upper": self.upper}
        return {side: end for side, end in ends.items() if end is not None}

    def support(self, *arguments: Any) -> tuple[Any, Any]:
        """Returns the least and the greatest value, for numbers or arrays as arguments."""
        lower = -np.inf if self.lower is None else self.lower
        upper = np.inf if self.upper is None else self.upper
        return (
            lower(*arguments) if callable(lower) else lower,
            upper(*arguments) if callable(upper) else upper,
        )

    @property
    def base(self) -> str:
        """Of a joint family of reals, the declared type whose values are exactly its support."""
        return self.types[0] if self.types else "vector"

    @property
    def is_positive(self) -> bool:
        """Whether its support is all the positive reals."""
        return not self.is_discrete and self.limits == {"lower": 0}

    @property
    def is_binary(self) -> bool:
        return self.is_discrete and self.limits == {"lower": 0, "upper": 1}
