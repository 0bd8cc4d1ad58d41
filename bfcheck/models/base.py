"""The interface of a model. Estimators and simulators need no more of one than this."""

from collections.abc import Mapping
from typing import Any, Protocol

from bfcheck.base.arrays import Data
from bfcheck.stan.engines.sampling import BoundModel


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
    def data_names(self) -> list[str]:
        """The names of the data that the model reads."""

    def conform(self, data: Mapping[str, Any], fix_if_missing: str = ...) -> Data:
        """Returns the data that the model reads, or raises `InputError` if they do not fit it."""

    def bind(self, data: Mapping[str, Any], seed: int) -> BoundModel: ...

    def prior(self, data: Mapping[str, Any]) -> tuple["Model", Data]:
        """Returns a model and data whose density is the prior alone.

        Raises `InputError` if the prior cannot be told from the likelihood.
        """

    def rough_prior(self, data: Mapping[str, Any]) -> tuple["Model", bool]:
        """Returns a proper density of the same parameters and data that is as wide as the prior.

        It is for choosing starts, so it may lack terms of the prior. Also returns whether the prior
        was proper without help. Raises `InputError` if it cannot be made so.
        """
