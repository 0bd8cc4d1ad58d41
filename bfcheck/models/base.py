"""The interface of a model. Estimators and simulators need no more of one than this."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, Self

import numpy as np

from bfcheck.base.arrays import Data
from bfcheck.stan.engines.sampling import BoundModel

ExactDraw = Callable[[np.random.Generator], Data]


class Model(Protocol):
    """A joint density of parameters and data. It can be pickled, so that it reaches any worker."""

    @property
    def file(self) -> str:
        """The file that error messages name."""

    @property
    def engine(self) -> str:
        """The name of the engine that evaluates the density."""

    @property
    def digest(self) -> str:
        """A hash that changes whenever the model's definition does."""

    @property
    def parameters(self) -> dict[str, str]:
        """The type of each parameter by name, such as `real` or `simplex`."""

    @property
    def variables(self) -> set[str]:
        """The names of the parameters and of everything that is derived from them."""

    @property
    def named_parameters(self) -> set[str]:
        """The variables that a reader knows as parameters, of which a report gives estimates."""

    @property
    def sides(self) -> Sequence[Self]:
        """If an interval is left out of a parameter's range, the models of its two sides."""

    @property
    def data_names(self) -> list[str]:
        """The names of the data that the model reads."""

    def conform(self, data: Mapping[str, Any], fix_if_missing: str = ...) -> Data:
        """Returns the data that the model reads, or raises `InputError` if they do not fit it."""

    def bind(self, data: Mapping[str, Any], seed: int) -> BoundModel: ...

    def depends_on(self, name: str) -> bool:
        """Whether the density can change with this variable of the data."""

    @property
    def may_have_several_modes(self) -> bool:
        """Whether the density has a mixture or a hand-written factor."""

    def non_centred(self) -> Self:
        """Returns the same distribution, in a form that NUTS explores well without data."""

    def exact_draws(self, data: Mapping[str, Any]) -> ExactDraw | None:
        """Returns a function that draws exactly from the density, if there can be one."""

    def rough_prior(self, data: Mapping[str, Any]) -> tuple["Model", bool]:
        """Returns a proper density of the same parameters and data that is as wide as the prior.

        It is for choosing starts, so it may lack terms of the prior. Also returns whether the prior
        was proper without help. Raises `InputError` if it cannot be made so.
        """
