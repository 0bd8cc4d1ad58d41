"""What an engine makes of a model and its data, and the settings and draws of its sampler."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from bfcheck.base import limits
from bfcheck.base.arrays import Data, Floats, Ints, Variables
from bfcheck.base.errors import InputError

_DRAWS_AT_ONCE = 250


class Tuning(NamedTuple):
    """What warm-up has chosen for one chain."""

    step_size: float
    inverse_metric: Floats | None
    """The variance of each coordinate, a covariance matrix under `dense_e`, or None."""


@dataclass(frozen=True)
class SamplerSettings:
    chains: int
    warmup: int
    draws: int
    adapt_delta: float = 0.8
    max_treedepth: int = 10
    metric: str = "diag_e"
    init: float | Sequence[Data] | Floats = 2.0
    """The radius of random starts, values that the chains take in turn, or a point for each."""
    verbose: bool = False
    reports: bool = False
    """Whether the embedded engine tells a progress bar how far it has come."""
    first_chain: int = 1
    """The number of the first chain. Chains with other numbers draw other random numbers."""
    inverse_metric: Floats | None = None
    """For warm-up to start from, in the form that `metric` needs."""
    step_size: float | None = None
    keeps_warmup: bool = False
    """Whether the draws begin with those of the warm-up. Only the embedded engine can do so."""
    quick_draws: int | None = None
    """If given, a fit first tries this many after a warm-up from gradients. Engines ignore it."""

    def tuned(
        self, tuning: Tuning, starts: Floats, draws: int, first_chain: int
    ) -> "SamplerSettings":
        """Returns the settings of chains that set out from these points and adapt nothing."""
        place = {"chains": len(starts), "init": starts, "first_chain": first_chain}
        return replace(self, warmup=0, draws=draws, **place, **tuning._asdict())  # type: ignore[arg-type]

    def refuse_past_limits(self, dimension: int, file: str) -> None:
        """Raises `InputError` if the draws of a model with this many parameters are too many."""
        stored = self.chains * self.draws * dimension
        if dimension > limits.PARAMETERS or stored > limits.DRAWS_TIMES_PARAMETERS:
            raise InputError(
                f"{self.chains} × {self.draws:,} draws of {dimension:,} parameters are past "
                f"the limits of {limits.PARAMETERS:,} parameters and "
                f"{limits.DRAWS_TIMES_PARAMETERS:,} draws times parameters",
                file,
                fix="Take fewer draws, or audit a smaller design.",
            )


@dataclass(frozen=True)
class Chains:
    """The draws of one run of the sampler, without warm-up."""

    points: Floats
    """The draws on the unconstrained scale, as [chain, draw, coordinate]."""
    log_density: Floats
    divergences: int
    treedepth_hits: int
    variables: Callable[[Ints], Variables]
    """Returns the model's variables at the given draws, which are numbered across all chains."""
    tunings: Sequence[Tuning] = ()
    """One for each chain that NUTS ran."""

    def in_batches(self, positions: Ints) -> Iterator[Variables]:
        """A draw may hold a value for every observation, so only a few are expanded at once."""
        for start in range(0, len(positions), _DRAWS_AT_ONCE):
            yield self.variables(positions[start : start + _DRAWS_AT_ONCE])

    @staticmethod
    def of_points(points: Floats, log_density: Floats, model: "BoundModel") -> "Chains":
        """Returns draws that no single run of NUTS made, as one chain."""
        return Chains(
            points[np.newaxis],
            log_density[np.newaxis],
            0,
            0,
            lambda at: model.variables(points[at]),
        )


class BoundModel(Protocol):
    """A model with its data and a seed. Points are rows on the unconstrained scale."""

    notes: list[str]
    """What the user should know about how the engine ran this model."""

    def coordinates(self) -> list[str]:
        """Returns the names of the unconstrained coordinates, such as `beta.2`."""

    def sample(self, settings: SamplerSettings) -> Chains:
        """Runs NUTS. Longer chains with the same seed begin with the draws of shorter ones."""

    def log_density(self, points: Floats) -> Floats:
        """Returns the log density with the Jacobian, or −∞ where it cannot be evaluated."""

    def gradient(self, points: Floats) -> Floats:
        """Returns the gradient of `log_density`, or a row of NaN where it cannot be evaluated."""

    def with_gradient(self, points: Floats) -> tuple[Floats, Floats]:
        """Returns both `log_density` and `gradient`, for the cost of the second."""

    def variables(self, points: Floats) -> Variables:
        """Returns the parameters at each point, and what can be derived from them.

        This and `unconstrain` raise `InputError` if the engine cannot transform the parameters.
        """

    def unconstrain(self, variables: Variables) -> Floats:
        """Returns the point of each draw, or a row of NaN for a draw outside the constraints.

        A model without parameters has one point.
        """

    def unconstrain_rounded(self, variables: Variables) -> Floats:
        """Unconstrains CmdStan's draws, after mending any constraint that rounding has broken."""

    def log_density_at(self, values: Mapping[str, Any], *, jacobian: bool) -> float:
        """Returns the log density at constrained values, or −∞ outside the constraints."""

    def generate(self, count: int) -> Variables:
        """Returns draws of the generated quantities of a model that has no parameters."""


def stan_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(1, 2**31 - 1))


def stacked(draws: Sequence[Data]) -> Variables:
    """Returns one or more draws of the parameters together."""
    return {name: np.array([each[name] for each in draws], float) for name in draws[0]}


def one_by_one(variables: Variables, count: int) -> list[Data]:
    """Returns each draw by itself."""
    return [{name: values[at] for name, values in variables.items()} for at in range(count)]
